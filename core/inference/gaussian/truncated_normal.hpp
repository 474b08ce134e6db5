#pragma once

#include <cmath>

namespace bayes {

/// Where one case puts a point mass on a value and another only a density, the first wins.
inline constexpr double log_density_of_point_mass = 300;

double log_normal_density(double deviation, double variance);

/// P(a standard normal value < z).
double normal_below(double z);

/// A standard normal value that is known to lie between two bounds. It keeps its digits far out in
/// a tail.
struct TruncatedNormal {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  /// The logarithm of the chance that it lies there.
  double log_mass() const;
  double mean() const;
  double variance() const;
  /// The value below which a share between 0 and 1 lies.
  double quantile(double share) const;
  /// Finite bounds that leave out less than 1e-17 of it.
  TruncatedNormal bulk() const;
};

}  // namespace bayes
