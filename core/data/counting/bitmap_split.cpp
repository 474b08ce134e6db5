#include "data/counting/bitmap_split.hpp"

#include <algorithm>
#include <numeric>

// The rows are split into parts, one for each cell of the given variables and the target. A part is
// then counted against all states of all candidates in one of two ways:
//
//     by states   one AND and popcount over the whole block, for each state of each candidate
//     by rows     for each row of the part, its bits for all those states are added at once
//
// The first costs the same for every part, and the second goes by the part's rows. Most cells of a
// real family are rare, so most parts are quicker by rows.

namespace bayes {
namespace {

using counting_kernels::Word;

/// Bounds the scratch space, and the time between polls.
constexpr std::size_t most_split_cells = 1024;
constexpr std::size_t most_split_sums = 1 << 16;

/// Scratch space that each split hands on to the next. Allocating megabytes for each would fragment
/// the heap until it held many times the memory limit.
thread_local BitmapWords spare_words;

/// The rows of one block, split by the states of some variables. Empty parts are dropped.
class BlockSplit {
 public:
  struct Part {
    std::size_t cell;
    std::size_t rows;
    const Word* bits;
  };

  BlockSplit(const StateBitmaps& bitmaps, const Dataset& data, std::span<const VariableId> given,
             VariableId target, std::size_t cells)
      : bitmaps_(bitmaps), data_(data), given_(given), target_(target), cells_(cells) {
    parts_.reserve(cells);
    coarser_.reserve(cells);
    words_.swap(spare_words);
  }
  BlockSplit(const BlockSplit&) = delete;
  BlockSplit& operator=(const BlockSplit&) = delete;
  ~BlockSplit() { words_.swap(spare_words); }

  const std::vector<Part>& split(const StateBitmaps::Block& block) {
    if (&block == block_) return parts_;
    block_ = &block;
    // A gap of one cache line keeps the parts out of each other's cache sets.
    stride_ = block.words + counting_kernels::word_multiple;
    if (words_.size() < 2 * cells_ * stride_) words_ = BitmapWords(2 * cells_ * stride_);
    parts_.assign(1, {0, 0, nullptr});
    std::size_t level = 0;
    for (const VariableId variable : given_) refine(variable, level++);
    refine(target_, level);
    return parts_;
  }

 private:
  void refine(VariableId variable, std::size_t level) {
    std::swap(parts_, coarser_);
    parts_.clear();
    Word* next = &words_[level % 2 * cells_ * stride_];
    const int states = data_.states(variable);
    for (const Part& part : coarser_) {
      for (State state = 0; state < states; ++state) {
        const Word* bits = bitmaps_.bitmap(*block_, variable, state);
        const Word* within = level == 0 ? bits : part.bits;
        const std::size_t rows = counting_kernels::intersect(within, bits, block_->words, next);
        if (rows == 0) continue;
        parts_.push_back({part.cell * states + state, rows, next});
        next += stride_;
      }
    }
  }

  const StateBitmaps& bitmaps_;
  const Dataset& data_;
  std::span<const VariableId> given_;
  VariableId target_;
  std::size_t cells_;
  const StateBitmaps::Block* block_ = nullptr;
  std::size_t stride_ = 0;
  BitmapWords words_;
  std::vector<Part> parts_;
  std::vector<Part> coarser_;
};

/// The counts of some candidates' states in each cell of a split. One cell and each candidate's
/// last state are not counted: they follow by subtraction.
class SplitSums {
 public:
  SplitSums(const Counter& counter, const StateBitmaps& bitmaps,
            std::span<const VariableId> variables, std::span<const std::size_t> positions,
            std::size_t cells, std::size_t derived_cell)
      : counter_(counter),
        bitmaps_(bitmaps),
        variables_(variables),
        span_(bitmaps.span_of(variables)),
        derived_cell_(derived_cell),
        totals_(cells) {
    counted_ = span_.states + -span_.states % counting_kernels::tile;
    width_ = counted_ + variables.size();
    candidates_.reserve(variables.size());
    bit_of_column_.reserve(counted_);
    for (const VariableId variable : variables) {
      const std::size_t first = bit_of_column_.size();
      const std::size_t first_bit = bitmaps.first_row_bit(variable) - 64 * span_.first_word;
      for (State state = 0; state + 1 < counter.data().states(variable); ++state)
        bit_of_column_.push_back(static_cast<std::uint32_t>(first_bit + state));
      candidates_.push_back({positions[candidates_.size()], first, bit_of_column_.size(),
                             counted_ + candidates_.size()});
    }
    sums_.resize(cells * width_);
    left_.reserve(cells);
    right_.reserve(counted_);
  }

  void add(const StateBitmaps::Block& block, std::span<const BlockSplit::Part> parts) {
    left_.clear();
    for (const BlockSplit::Part& part : parts) {
      totals_[part.cell] += block.weight * static_cast<double>(part.rows);
      if (part.cell == derived_cell_) continue;
      if (bitmaps_.relative_cost_by_rows(block, part.rows, span_) < 1) {
        add_by_rows(block, part);
      } else {
        left_.push_back({part.bits, line(part.cell)});
      }
    }
    if (left_.empty()) return;
    right_.clear();
    for (const VariableId variable : variables_) {
      const Word* first = bitmaps_.bitmap(block, variable, 0);
      const int counted = counter_.data().states(variable) - 1;
      for (State state = 0; state < counted; ++state) right_.push_back(first + state * block.words);
    }
    right_.resize(counted_, parts[0].bits);
    counting_kernels::add_intersections(left_, right_, block.words, block.weight);
  }

  TablesAbreast finish(int target_states) {
    derive_cell();
    for (std::size_t cell = 0; cell < totals_.size(); ++cell) {
      if (totals_[cell] == 0) continue;
      double* counts = line(cell);
      std::fill(counts + span_.states, counts + counted_, 0);
      for (const TablesAbreast::Candidate& candidate : candidates_) {
        counts[candidate.last_state_column] =
            totals_[cell] -
            std::accumulate(counts + candidate.first_column, counts + candidate.end_column, 0.0);
      }
    }
    return {target_states, width_, candidates_, sums_, totals_};
  }

 private:
  double* line(std::size_t cell) { return sums_.data() + cell * width_; }

  void add_by_rows(const StateBitmaps::Block& block, const BlockSplit::Part& part) {
    by_bit_.resize(64 * span_.words);
    counting_kernels::count_row_bits({part.bits, block.words}, &block.row_bits[span_.first_word],
                                     bitmaps_.row_words(), by_bit_);
    double* sum = line(part.cell);
    for (const std::uint32_t bit : bit_of_column_) *sum++ += block.weight * by_bit_[bit];
  }

  void derive_cell() {
    double* derived = line(derived_cell_);
    double* next = derived;
    for (const VariableId variable : variables_) {
      const auto marginal = counter_.marginal(variable);
      next = std::copy(marginal.begin(), marginal.end() - 1, next);
    }
    for (std::size_t cell = 0; cell < totals_.size(); ++cell) {
      if (cell == derived_cell_ || totals_[cell] == 0) continue;
      const double* counted = line(cell);
      for (std::size_t column = 0; column < span_.states; ++column)
        derived[column] -= counted[column];
    }
  }

  const Counter& counter_;
  const StateBitmaps& bitmaps_;
  std::span<const VariableId> variables_;
  StateBitmaps::RowSpan span_;
  std::size_t derived_cell_;
  /// The columns that are counted, in whole tiles, and those with the last states.
  std::size_t counted_ = 0;
  std::size_t width_ = 0;
  std::vector<TablesAbreast::Candidate> candidates_;
  std::vector<std::uint32_t> bit_of_column_;
  std::vector<double> totals_;
  std::vector<double> sums_;
  std::vector<std::uint16_t> by_bit_;
  std::vector<counting_kernels::Tally> left_;
  std::vector<const Word*> right_;
};

/// The cells of the split, or 0 when it is not worth making.
std::size_t split_cells(const Dataset& data, const StateBitmaps& bitmaps,
                        std::span<const VariableId> given, VariableId target,
                        std::size_t candidates) {
  double cells = data.states(target);
  bool covered = bitmaps.covers(target);
  for (const VariableId variable : given) {
    cells *= data.states(variable);
    covered = covered && bitmaps.covers(variable);
  }
  const double affordable =
      bitmaps.break_even() * std::min(static_cast<double>(candidates) / 3, 4.);
  if (!covered || cells > std::min<double>(affordable, most_split_cells)) return 0;
  return static_cast<std::size_t>(cells);
}

}  // namespace

std::vector<std::size_t> count_by_bitmaps(const Counter& counter, const StateBitmaps& bitmaps,
                                          std::span<const VariableId> given, VariableId target,
                                          std::span<const VariableId> candidates,
                                          const Counter::AbreastVisitor& visit, Context& context) {
  const Dataset& data = counter.data();
  std::vector<std::size_t> others;
  const std::size_t cells = split_cells(data, bitmaps, given, target, candidates.size());
  if (cells == 0) {
    others.resize(candidates.size());
    std::iota(others.begin(), others.end(), 0);
    return others;
  }

  BlockSplit split(bitmaps, data, given, target, cells);
  const StateBitmaps::Block& first_block = bitmaps.blocks().front();
  const auto& first_parts = split.split(first_block);
  const std::size_t derived_cell = std::ranges::max(first_parts, {}, &BlockSplit::Part::rows).cell;
  const StateBitmaps::RowSpan span = bitmaps.span_of(candidates);
  double intersections_per_state = 0;
  for (const BlockSplit::Part& part : first_parts)
    intersections_per_state +=
        std::min(bitmaps.relative_cost_by_rows(first_block, part.rows, span), 1.0);
  const double most_states = 1 + bitmaps.break_even() / intersections_per_state;

  std::vector<VariableId> group;
  std::vector<std::size_t> positions;
  group.reserve(candidates.size());
  positions.reserve(candidates.size());
  for (std::size_t next = 0; next < candidates.size(); group.clear(), positions.clear()) {
    for (std::size_t sums = 0; next < candidates.size() && sums < most_split_sums; ++next) {
      const int states = data.states(candidates[next]);
      if (bitmaps.covers(candidates[next]) && states <= most_states) {
        group.push_back(candidates[next]);
        positions.push_back(next);
        sums += cells * states;
      } else {
        others.push_back(next);
      }
    }
    if (group.empty()) break;
    SplitSums sums(counter, bitmaps, group, positions, cells, derived_cell);
    for (const StateBitmaps::Block& block : bitmaps.blocks()) {
      context.poll();
      sums.add(block, split.split(block));
    }
    visit(sums.finish(data.states(target)));
  }
  return others;
}

}  // namespace bayes
