#include "data/counting/state_bitmaps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace bayes {
namespace {

constexpr int most_bitmap_states = 32;
constexpr std::size_t bitmap_block_rows = counting_kernels::max_words * 64;
/// What an intersection costs beyond its words, in words.
constexpr double intersection_overhead = 32;

std::size_t words_for(std::size_t rows) {
  constexpr std::size_t step = counting_kernels::word_multiple;
  return (rows + step * 64 - 1) / (step * 64) * step;
}

/// The weights as whole multiples of the largest unit that divides them all.
struct WholeWeights {
  double unit = 1;
  /// `planes` is the OR of all multiples, and `bits` the sum of their numbers of set bits.
  std::uint64_t planes = 1;
  double bits = 0;

  std::uint64_t multiple(double weight) const { return static_cast<std::uint64_t>(weight / unit); }
};

/// The weights were rounded for exact sums, so all are multiples of one power of two.
WholeWeights factor_weights(std::span<const double> weights, Context& context) {
  const double largest = *std::max_element(weights.begin(), weights.end());
  const double quantum = std::ldexp(1.0, std::ilogb(largest) - 52);
  std::uint64_t divisor = 0;
  for (const double weight : weights) {
    context.poll();
    const auto quanta = static_cast<std::uint64_t>(weight / quantum);
    if (divisor == 0 || quanta % divisor != 0) divisor = std::gcd(divisor, quanta);
  }
  WholeWeights whole{.unit = quantum * static_cast<double>(divisor), .planes = 0};
  for (const double weight : weights) {
    context.poll();
    whole.planes |= whole.multiple(weight);
    whole.bits += std::popcount(whole.multiple(weight));
  }
  return whole;
}

}  // namespace

std::unique_ptr<const StateBitmaps> StateBitmaps::build(const Dataset& data,
                                                        std::span<const double> weights,
                                                        Context& context) {
  if (data.rows == 0) return nullptr;
  const auto rows = static_cast<double>(data.rows);
  const WholeWeights whole =
      weights.empty() ? WholeWeights{.bits = rows} : factor_weights(weights, context);
  if (whole.bits > 4 * rows) return nullptr;

  auto result = std::make_unique<StateBitmaps>();
  for (const Column& column : data.columns) {
    const bool covered = column.states() <= most_bitmap_states;
    result->first_bitmap_.push_back(covered ? static_cast<int>(result->bitmaps_) : -1);
    if (covered) result->bitmaps_ += column.states();
  }
  const double bytes =
      static_cast<double>(result->bitmaps_) * (whole.bits / 8 + 64.0 * std::popcount(whole.planes));
  if (2 * bytes > static_cast<double>(context.memory().available(2 * bytes))) return nullptr;
  result->memory_ = context.reserve(bytes, "bitmaps for counting");

  if (weights.empty()) result->add_blocks(data, {}, 1, context);
  const Reservation listing = context.reserve(weights.empty() ? 0 : 8 * rows, "counting");
  for (std::uint64_t plane = 1; !weights.empty() && plane <= whole.planes; plane *= 2) {
    if ((whole.planes & plane) == 0) continue;
    std::vector<std::uint32_t> members;
    for (std::uint32_t row = 0; row < data.rows; ++row) {
      context.poll();
      if ((whole.multiple(weights[row]) & plane) != 0) members.push_back(row);
    }
    result->add_blocks(data, members, whole.unit * static_cast<double>(plane), context);
  }

  double words = 0;
  for (const Block& block : result->blocks_) {
    words += static_cast<double>(block.words) + intersection_overhead;
  }
  result->break_even_ = rows * counting_kernels::words_per_histogram_row() / words;
  return result;
}

void StateBitmaps::add_blocks(const Dataset& data, std::span<const std::uint32_t> rows,
                              double weight, Context& context) {
  const std::size_t total = rows.empty() ? data.rows : rows.size();
  const std::size_t first_block = blocks_.size();
  for (std::size_t first = 0; first < total; first += bitmap_block_rows) {
    Block& block = blocks_.emplace_back(
        Block{.weight = weight, .words = words_for(std::min(bitmap_block_rows, total - first))});
    block.bits.resize(bitmaps_ * block.words);
  }
  context.parallel_for(blocks_.size() - first_block, [&](std::size_t index, int /*worker*/) {
    const std::size_t first = index * bitmap_block_rows;
    const std::size_t count = std::min(bitmap_block_rows, total - first);
    for (VariableId variable = 0; variable < data.size(); ++variable) {
      context.poll();
      if (covers(variable)) fill(blocks_[first_block + index], data, rows, first, count, variable);
    }
  });
}

void StateBitmaps::fill(Block& block, const Dataset& data, std::span<const std::uint32_t> rows,
                        std::size_t first, std::size_t count, VariableId variable) const {
  const Column& column = data.columns[variable];
  std::vector<std::uint8_t> gathered;
  std::span<const std::uint8_t> codes;
  column.visit([&](auto all) {
    if constexpr (sizeof(all[0]) == 1) codes = all;
  });
  if (rows.empty()) {
    codes = codes.subspan(first, count);
  } else {
    gathered.resize(count);
    for (std::size_t index = 0; index < count; ++index)
      gathered[index] = codes[rows[first + index]];
    codes = gathered;
  }
  for (State state = 0; state < column.states(); ++state) {
    Word* bits = &block.bits[offset(block, variable, state)];
    std::fill_n(bits, block.words, 0);
    counting_kernels::mark_equal(codes, static_cast<std::uint8_t>(state), bits);
  }
}

std::vector<double> StateBitmaps::marginal(VariableId variable, int states) const {
  std::vector<double> counts(states);
  Word unused[counting_kernels::max_words];
  for (const Block& block : blocks_) {
    for (State state = 0; state < states; ++state) {
      const Word* bits = bitmap(block, variable, state);
      const std::size_t rows = counting_kernels::intersect(bits, bits, block.words, unused);
      counts[state] += block.weight * static_cast<double>(rows);
    }
  }
  return counts;
}

}  // namespace bayes
