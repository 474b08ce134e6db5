#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <boost/align/aligned_allocator.hpp>
#include <boost/core/noinit_adaptor.hpp>

#include "base/context.hpp"
#include "data/counting/counting_kernels.hpp"
#include "data/dataset.hpp"

namespace bayes {

/// Aligned to cache lines, and not cleared by `resize`.
using BitmapWords =
    std::vector<counting_kernels::Word,
                boost::noinit_adaptor<boost::alignment::aligned_allocator<std::uint64_t, 64>>>;

/// For each state of each variable with few of them, which rows have it. The rows come in blocks
/// of one weight each: a row of weight 5 is in a block of weight 1 and in one of weight 4.
class StateBitmaps {
 public:
  using Word = counting_kernels::Word;

  struct Block {
    double weight = 1;
    std::size_t words = 0;
    BitmapWords bits{};
  };

  /// Nothing when the weights have too many binary digits, or memory is short.
  static std::unique_ptr<const StateBitmaps> build(const Dataset& data,
                                                   std::span<const double> weights,
                                                   Context& context);

  bool covers(VariableId variable) const { return first_bitmap_[variable] >= 0; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const Word* bitmap(const Block& block, VariableId variable, State state) const {
    return &block.bits[offset(block, variable, state)];
  }
  /// How many intersections of bitmaps cost as much as one histogram of the rows.
  double break_even() const { return break_even_; }

  /// The weight of each state of a covered variable.
  std::vector<double> marginal(VariableId variable, int states) const;

 private:
  std::size_t offset(const Block& block, VariableId variable, State state) const {
    return static_cast<std::size_t>(first_bitmap_[variable] + state) * block.words;
  }
  /// In both, `rows` lists the rows of this weight, or is empty for all rows.
  void fill(Block& block, const Dataset& data, std::span<const std::uint32_t> rows,
            std::size_t first, std::size_t count, VariableId variable) const;
  void add_blocks(const Dataset& data, std::span<const std::uint32_t> rows, double weight,
                  Context& context);

  std::vector<int> first_bitmap_;
  std::size_t bitmaps_ = 0;
  std::vector<Block> blocks_;
  double break_even_ = 0;
  Reservation memory_;
};

}  // namespace bayes
