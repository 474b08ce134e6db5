#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "regression/lanes.hpp"
#include "regression/regression.hpp"

// The inner loops of scoring. A backend gets one row at a time, so vectors run across the trees.

namespace bayes::scoring_kernels {

/// A feature's cuts in blocks, so that two rounds of comparisons find any bin.
struct CutIndex {
  static constexpr std::size_t block = 16;

  explicit CutIndex(const Feature& feature);

  /// Stands for an unknown value.
  double mean;
  /// The last cut of each block and then the blocks, or the one block alone; padded with infinity.
  std::vector<double> cuts;
};

void bin_column(const CutIndex& index, std::span<const double> values, std::uint8_t* bins);
/// One value for each index.
void bin_row(std::span<const CutIndex> indexes, const double* values, std::uint8_t* bins);

/// A forest's questions, in groups of `lane_multiple` trees: by group, level and tree.
struct Questions {
  int depth = 0;
  std::size_t trees = 0;
  /// Positions in a row's bins; where those are at most 256, also as bytes.
  std::vector<std::uint32_t> slots{};
  std::vector<std::uint8_t> byte_slots{};
  std::vector<std::uint8_t> cuts{};

  std::size_t at(std::size_t tree, int level) const {
    return (tree / lane_multiple * depth + level) * lane_multiple + tree % lane_multiple;
  }
};

/// Writes each tree's leaf. `bins` and `leaves` are padded.
void find_leaves(const Questions& questions, const std::uint8_t* bins, std::size_t bin_count,
                 std::uint8_t* leaves);

/// Adds `step` times the sum of the trees' leaves to a `score_width` of scores. `values` are by
/// tree, leaf and lane.
void add_leaves(const Questions& questions, const std::uint8_t* leaves, const std::int16_t* values,
                int outputs, float step, float* scores);

/// Adds, for each tree and level, the change that the row's answer makes to the lanes of the
/// question's slot. `changes` are by tree, node and lane; node n has the children 2n and 2n + 1.
void add_changes(const Questions& questions, const std::uint8_t* leaves, const float* changes,
                 int outputs, float* credits);

/// Adds each factor times the lanes that its row points to.
void add_terms(std::span<const float> factors, const float* const* rows, int outputs,
               float* scores);

}  // namespace bayes::scoring_kernels
