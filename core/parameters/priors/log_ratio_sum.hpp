#pragma once

#include <cstddef>
#include <vector>

namespace bayes {

/// The function sum of weight * log((top + x * top_slope) / (bottom + x * bottom_slope)), which has
/// one term per position. A leave-one-out log-likelihood has this form in any one smoothing weight
/// x.
struct LogRatioSum {
  /// The most vector lanes that are used.
  static constexpr std::size_t padding = 8;

  std::vector<double> weights, tops, top_slopes, bottoms, bottom_slopes;

  /// Makes room for `terms`, and pads to whole vectors with terms that add nothing.
  explicit LogRatioSum(std::size_t terms);

  /// Every ratio must be positive there.
  double at(double x) const;
};

}  // namespace bayes
