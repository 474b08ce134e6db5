#pragma once

#include <span>
#include <vector>

#include "regression/regression.hpp"

// The distribution of a number's scaled errors, held as `Spread::residuals`. It is linear between
// those quantiles, and has nothing beyond the outermost.

namespace bayes {

struct WeightedValue {
  double value;
  double weight;
};

/// Sorts `residuals`, of which there is at least one.
std::vector<double> residual_quantiles(std::vector<WeightedValue>& residuals, Context& context);

/// The residual below which that share of them lie.
double residual_at(std::span<const double> quantiles, double share);
/// The inverse.
double share_below(std::span<const double> quantiles, double residual);

}  // namespace bayes
