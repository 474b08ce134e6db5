#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"

namespace bayes::back_off {

/// One member of the family.
struct Axis {
  std::size_t states = 1;
  /// How many of the first states lie on a scale.
  std::size_t ordered = 0;
  /// In the caller's table.
  std::size_t stride = 1;

  int neighbours_of(std::size_t state) const {
    return state >= ordered ? 0 : (state > 0 ? 1 : 0) + (state + 1 < ordered ? 1 : 0);
  }
};

/// The child's distribution given the first few parents.
struct Level {
  std::vector<double> counts;
  /// Each count times its design effect; empty when all are 1.
  std::vector<double> effect_sums{};
  std::vector<double> prior{};
  std::vector<double> estimate{};
  /// A cell's estimate had one of its rows been left out.
  std::vector<double> left_out{};

  /// What leaving one piece of evidence out takes from a cell that has a count.
  double removed_from(std::size_t cell) const {
    return std::min(counts[cell], effect_sums.empty() ? 1 : effect_sums[cell] / counts[cell]);
  }
  /// What it takes from other cells, where a parent that varies within an entity spreads it.
  double spread_from(std::size_t cell) const {
    return effect_sums.empty() ? 0 : effect_sums[cell] / counts[cell] - removed_from(cell);
  }
};

/// Fills in `level` from its counts and from `coarser`, which lacks the last of `parents`.
void smooth(Level& level, const Level& coarser, std::span<const Axis> parents, const Axis& child,
            std::optional<double> strength, Context& context);

}  // namespace bayes::back_off
