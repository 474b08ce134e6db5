#pragma once

#include <cstdint>
#include <vector>

#include "regression/training/cases.hpp"

// Moves a regression towards later cases, when its own are gone. The trees keep their questions.
//
// Near its optimum, the loss of the earlier cases is a quadratic in the leaves and terms (a Laplace
// approximation). Two things stand for it. A leaf's cover C is its curvature over those cases, and
// holds even the smallest leaf in place. But many trees can express the same broad change, which
// covers cannot see. For that there are stand-ins: a few cases like the earlier ones, with all
// their weight, whose gradient counts from where it was before the update. With G and H for the
// sums of gradient and curvature over a leaf's new cases and stand-ins, each of T trees in turn
// takes the step
//
//     - G / (H + sqrt(T / 2) (C + ridge))
//
// and the new cases' curvature joins C. Linear terms move in the same way. Leaves and covers are
// whole numbers, and are rounded at random so that many small steps add up.

namespace bayes {

/// What is known of the cases that a regression has learned from.
struct PastCases {
  /// Their weight is the regression's evidence times `decay`.
  Cases stand_ins;
  /// What their weight is multiplied by.
  double decay = 1;
  /// By input, the share of their weight that each level has; none for a number.
  std::vector<std::vector<double>> level_shares{};
};

/// Gives an input more levels, which have no effect yet.
void add_levels(Regression& regression, std::size_t input, const std::vector<std::string>& labels);

/// The cases have the regression's inputs and classes.
void refresh(Regression& regression, const Cases& cases, const PastCases& past, std::uint64_t seed,
             Context& context);

}  // namespace bayes
