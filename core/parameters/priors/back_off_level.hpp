#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"

// One level of the back-off. It adds one parent, with state v, to the configurations u of the
// coarser level, whose estimate is q(s | u). The child has K states s, and the counts are
// n(u, v, s).
//
// The prior's mean m is the coarser estimate, tilted by how much more often s occurs with v than
// that estimate expects. The first parent has no tilt, since its overall effect is the table
// itself.
//
//     tilt(v, s)  = (sum over u of n(u, v, s) + damping)
//                   / (sum over u of n(u, v) q(s | u) + damping)
//     m(s | u, v) = q(s | u) tilt(v, s), normalised over s
//
// Four weights blend the mean and the adjacent bins into the pseudo-counts:
//
//     a(u, v, s)  = strength ((1 - uniform) m(s | u, v) + uniform / K)
//                   + parent_bins (the counts one bin up and down along each ordered parent)
//                   + child_bins  (the counts one bin up and down along an ordered child)
//     P(s | u, v) = (n(u, v, s) + a(u, v, s)) / sum over s of (n + a)
//
// The weights are tuned one at a time, by the leave-one-out log-likelihood
//
//     L = sum over cells of  n(u, v, s) ln P'(s | u, v)
//
// where P' is P with one piece of evidence taken out of that cell, and also out of the coarser
// levels and the tilt, which would otherwise give it away. Each weight has a log-normal hyperprior,
// and takes the posterior mean of its logarithm over a grid, with exp(L) as the likelihood.

namespace bayes::back_off {

/// One member of the family.
struct Axis {
  std::size_t states = 1;
  /// How many of the first states lie on a scale, so that each is adjacent to the next.
  std::size_t ordered = 0;
  /// The distance between its states in the table that `smooth_table` was given.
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
  /// A cell's estimate had one piece of its evidence been left out.
  std::vector<double> left_out{};

  /// What leaving one piece of evidence out takes from a cell that has a count.
  double removed_from(std::size_t cell) const {
    return std::min(counts[cell], effect_sums.empty() ? 1 : effect_sums[cell] / counts[cell]);
  }
  /// The rest of that piece. It lies in other cells, since a parent can vary within an entity.
  double spread_from(std::size_t cell) const {
    return effect_sums.empty() ? 0 : effect_sums[cell] / counts[cell] - removed_from(cell);
  }
};

/// Fills in `level` from its counts and from `coarser`, which lacks the last of `parents`. A given
/// `strength` is not tuned, and leaves adjacent bins out.
void smooth(Level& level, const Level& coarser, std::span<const Axis> parents, const Axis& child,
            std::optional<double> strength, Context& context);

}  // namespace bayes::back_off
