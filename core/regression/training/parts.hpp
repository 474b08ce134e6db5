#pragma once

#include <span>

#include "regression/regression.hpp"

// Arithmetic on the parts of a regression.

namespace bayes {

/// Chooses the forest's step, and rounds the leaves to it.
void set_leaves(Forest& forest, std::span<const float> values);

/// Adds `weight` times the scores of `part` to those of `sum`. Trees of one depth share a forest.
void add_part(RegressionPart& sum, const RegressionPart& part, double weight);

/// Drops the cuts that no tree asks about.
void drop_unused_cuts(Regression& regression);

}  // namespace bayes
