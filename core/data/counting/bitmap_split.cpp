#include "data/counting/bitmap_split.hpp"

#include <algorithm>
#include <numeric>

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
  SplitSums(const Counter& counter, std::span<const VariableId> variables,
            std::span<const std::size_t> positions, std::size_t cells, std::size_t derived_cell)
      : counter_(counter),
        variables_(variables),
        candidates_(variables.size()),
        derived_cell_(derived_cell),
        totals_(cells) {
    for (std::size_t index = 0; index < variables.size(); ++index) {
      const std::size_t first = counted_;
      counted_ += counter.data().states(variables[index]) - 1;
      candidates_[index] = {positions[index], first, counted_, index};
    }
    right_.resize(counted_ + -counted_ % counting_kernels::tile);
    for (TablesAbreast::Candidate& candidate : candidates_)
      candidate.last_state_column += right_.size();
    width_ = right_.size() + variables.size();
    sums_.resize(cells * width_);
    left_.reserve(cells);
  }

  void add(const StateBitmaps& bitmaps, const StateBitmaps::Block& block,
           std::span<const BlockSplit::Part> parts) {
    const Word** right = right_.data();
    for (const VariableId variable : variables_) {
      const Word* first = bitmaps.bitmap(block, variable, 0);
      const int counted = counter_.data().states(variable) - 1;
      for (State state = 0; state < counted; ++state) *right++ = first + state * block.words;
    }
    std::fill(right, right_.data() + right_.size(), parts[0].bits);
    left_.clear();
    for (const BlockSplit::Part& part : parts) {
      totals_[part.cell] += block.weight * static_cast<double>(part.rows);
      if (part.cell != derived_cell_)
        left_.push_back({part.bits, sums_.data() + part.cell * width_});
    }
    counting_kernels::add_intersections(left_, right_, block.words, block.weight);
  }

  TablesAbreast finish(int target_states) {
    std::vector<double*> lines;
    for (std::size_t cell = 0; cell < totals_.size(); ++cell) {
      if (cell == derived_cell_ || totals_[cell] == 0) continue;
      double* line = lines.emplace_back(&sums_[cell * width_]);
      std::fill(line + counted_, line + right_.size(), 0);
      std::fill(line + right_.size(), line + width_, totals_[cell]);
    }
    double* derived = &sums_[derived_cell_ * width_];
    // The innermost loop is the one whose length does not vary.
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      const auto [position, first, end, last] = candidates_[index];
      const std::span<const double> marginal = counter_.marginal(variables_[index]);
      double derived_rest = totals_[derived_cell_];
      for (std::size_t column = first; column < end; ++column) {
        double others = 0;
        for (double* line : lines) {
          others += line[column];
          line[last] -= line[column];
        }
        derived_rest -= derived[column] = marginal[column - first] - others;
      }
      derived[last] = derived_rest;
    }
    return {target_states, width_, candidates_, sums_, totals_};
  }

 private:
  const Counter& counter_;
  std::span<const VariableId> variables_;
  std::vector<TablesAbreast::Candidate> candidates_;
  std::size_t derived_cell_;
  /// The columns of all states but the last ones, and all columns.
  std::size_t counted_ = 0;
  std::size_t width_ = 0;
  std::vector<double> totals_;
  std::vector<double> sums_;
  std::vector<counting_kernels::Tally> left_;
  /// In whole tiles.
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
  const auto& first_parts = split.split(bitmaps.blocks().front());
  const std::size_t derived_cell = first_parts.front().cell;
  const double most_states = 1 + bitmaps.break_even() / static_cast<double>(first_parts.size());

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
    SplitSums sums(counter, group, positions, cells, derived_cell);
    for (const StateBitmaps::Block& block : bitmaps.blocks()) {
      context.poll();
      sums.add(bitmaps, block, split.split(block));
    }
    visit(sums.finish(data.states(target)));
  }
  return others;
}

}  // namespace bayes
