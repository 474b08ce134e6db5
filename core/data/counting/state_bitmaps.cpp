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

constexpr std::size_t bits_worth_threads = 1 << 19;
/// With fewer bits in a row, intersections are always quicker.
constexpr std::size_t fewest_row_bits = 24;

/// Mirrors a square of bits along its diagonal, by swapping ever smaller corners.
void transpose_square(std::uint64_t (&square)[64]) {
  std::uint64_t mask = 0xFFFFFFFF;
#pragma GCC unroll 6
  for (unsigned size = 32; size > 0; size /= 2, mask ^= mask << size) {
    for (unsigned first = 0; first < 64; first += 2 * size) {
      for (unsigned line = first; line < first + size; ++line) {
        const std::uint64_t moved = ((square[line] >> size) ^ square[line + size]) & mask;
        square[line] ^= moved << size;
        square[line + size] ^= moved;
      }
    }
  }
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
    for (State state = 0; covered && state + 1 < column.states(); ++state)
      result->bitmap_of_row_bit_.push_back(result->bitmaps_ + state);
    result->first_row_bit_.push_back(result->bitmap_of_row_bit_.size());
    if (covered) result->bitmaps_ += column.states();
  }
  const auto bytes_for = [&](std::size_t bitmaps) {
    return static_cast<double>(bitmaps) * (whole.bits / 8 + 64.0 * std::popcount(whole.planes));
  };
  const auto fits = [&](double bytes) {
    return 2 * bytes <= static_cast<double>(context.memory().available(2 * bytes));
  };
  if (!fits(bytes_for(result->bitmaps_))) return nullptr;
  const std::size_t row_words = (result->bitmap_of_row_bit_.size() + 63) / 64;
  if (result->bitmap_of_row_bit_.size() >= fewest_row_bits &&
      fits(bytes_for(result->bitmaps_ + 64 * row_words)))
    result->row_words_ = row_words;
  result->memory_ = context.reserve(bytes_for(result->bitmaps_ + 64 * result->row_words_),
                                    "bitmaps for counting");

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
  result->break_even_ = rows * result->words_per_histogram_row_ / words;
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
    if (row_words_ == 0) continue;
    block.row_bits.resize(64 * block.words * row_words_ + counting_kernels::word_multiple);
    std::fill_n(block.row_bits.rbegin(), counting_kernels::word_multiple, 0);
  }
  // A block is divided, so that a table of a single one keeps the threads busy too.
  constexpr std::size_t shares = 4;
  const std::size_t tasks = (blocks_.size() - first_block) * shares;
  const auto run = [&](const std::function<void(std::size_t, int)>& task) {
    if (total * bitmaps_ >= bits_worth_threads) return context.parallel_for(tasks, task);
    for (std::size_t index = 0; index < tasks; ++index) task(index, 0);
  };
  run([&](std::size_t task, int /*worker*/) {
    const std::size_t first = task / shares * bitmap_block_rows;
    const std::size_t count = std::min(bitmap_block_rows, total - first);
    for (VariableId variable = task % shares; variable < data.size(); variable += shares) {
      context.poll();
      if (covers(variable))
        fill(blocks_[first_block + task / shares], data, rows, first, count, variable);
    }
  });
  if (row_words_ == 0) return;
  run([&](std::size_t task, int /*worker*/) {
    Block& block = blocks_[first_block + task / shares];
    constexpr std::size_t step = counting_kernels::word_multiple;
    for (std::size_t word = task % shares * step; word < block.words; word += shares * step) {
      context.poll();
      transpose(block, word, word + step);
    }
  });
}

void StateBitmaps::transpose(Block& block, std::size_t first_word, std::size_t end_word) const {
  for (std::size_t row_word = 0; row_word < row_words_; ++row_word) {
    const std::span<const std::size_t> bitmaps =
        std::span(bitmap_of_row_bit_).subspan(64 * row_word);
    for (std::size_t word = first_word; word < end_word; ++word) {
      Word square[64] = {};
      for (std::size_t bit = 0; bit < std::min<std::size_t>(bitmaps.size(), 64); ++bit)
        square[bit] = block.bits[bitmaps[bit] * block.words + word];
      transpose_square(square);
      for (std::size_t row = 0; row < 64; ++row)
        block.row_bits[(64 * word + row) * row_words_ + row_word] = square[row];
    }
  }
}

StateBitmaps::RowSpan StateBitmaps::span_of(std::span<const VariableId> variables) const {
  std::size_t first = bitmap_of_row_bit_.size();
  std::size_t end = 0;
  std::size_t states = 0;
  for (const VariableId variable : variables) {
    if (!covers(variable)) continue;
    first = std::min(first, first_row_bit_[variable]);
    end = std::max(end, first_row_bit_[variable + 1]);
    states += first_row_bit_[variable + 1] - first_row_bit_[variable];
  }
  return states == 0 ? RowSpan{} : RowSpan{first / 64, (end + 63) / 64 - first / 64, states};
}

double StateBitmaps::relative_cost_by_rows(const Block& block, std::size_t rows,
                                           const RowSpan& span) const {
  if (row_words_ == 0 || span.states == 0) return HUGE_VAL;
  const auto words = static_cast<double>(block.words);
  const auto states = static_cast<double>(span.states);
  // In the time that a histogram takes for one row.
  const double by_states = states * (words + intersection_overhead) / words_per_histogram_row_;
  const double by_rows = 1.5 * words + 0.5 * states + 25.0 * static_cast<double>(span.words) +
                         static_cast<double>(rows) * (1.2 + 0.1 * static_cast<double>(span.words));
  return by_rows / by_states;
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
