#pragma once

#include <optional>

#include "schema/time_value.hpp"
#include "schema/variable.hpp"

namespace bayes {

/// The values that a binned variable of intervals takes, when those of its training are all whole
/// years, months, days or the like. It is what `granularity` is to integers and dates, but depends
/// on the column, and its steps are uneven: the twelfth month is longer than the others.
class IntervalSteps {
 public:
  /// None for other variables, and for intervals with fractions of a second.
  static std::optional<IntervalSteps> of(const Variable& variable);

  /// The nearest step from `low` to `high`, or `seconds` itself if there is none.
  double round(double seconds, double low, double high) const;
  /// The same within the bin of `seconds`.
  double round_in_bin(double seconds, double low, double high) const;

  /// Halfway to the steps on either side; none unless `seconds` is a step.
  std::optional<WholeIntervals> surroundings(double seconds) const;

 private:
  IntervalSteps(const Variable& variable, TimeUnit unit) : variable_(&variable), unit_(unit) {}

  WholeIntervals around(double seconds) const {
    return whole_intervals_around(seconds, unit_, counting_of(variable_->codec.type));
  }
  bool is_step(double seconds) const { return around(seconds).below == seconds; }

  const Variable* variable_;
  TimeUnit unit_;
};

}  // namespace bayes
