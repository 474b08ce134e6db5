#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "regression/regression.hpp"

// From inputs to features. Training and scoring both go through here, so they cannot disagree.

namespace bayes {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// A number, or the position of a level. Between two levels, a guess is the chance of the second.
struct InputValue {
  /// `no_value` for a NULL that means something; in a guess, for nothing known.
  double value = no_value;
  /// The row lacks the value, and this is what its other values suggest.
  bool is_guess = false;
};

/// The levels that have a linear term each; 0 for a feature that has a slope instead.
int levels_of(const Feature& feature, const RegressionInput& input);

/// For the kinds that `feature_value` does not settle by itself.
double derived_value(const Feature& feature, InputValue first, InputValue second);

/// `no_value` where it is unknown. `value_of(input)` gives an `InputValue`.
template <class ValueOf>
double feature_value(const Feature& feature, const ValueOf& value_of) {
  const InputValue first = value_of(feature.input);
  if (feature.kind == FeatureKind::value || feature.kind == FeatureKind::level) return first.value;
  return derived_value(feature, first,
                       feature.kind == FeatureKind::difference ? value_of(feature.other) : first);
}

/// What a slope multiplies.
inline float standardised(const Feature& feature, double value) {
  if (std::isnan(value)) return 0;
  return static_cast<float>(feature.scaling.coded(std::clamp(value, feature.low, feature.high)));
}

/// `levels` itself stands for an unknown level.
inline int level_at(double value, int levels) {
  return value >= 0 && value < levels ? static_cast<int>(value) : levels;
}

}  // namespace bayes
