#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "schema/interval_steps.hpp"
#include "schema/knots.hpp"
#include "schema/state_values.hpp"

namespace bayes {

/// The step of a column's precision, such as a cent, a whole number or a minute.
class Precision {
 public:
  /// The coarsest that fits all the examples.
  Precision(std::span<const double> examples, ValueType type);

  /// 0 where values have as many digits as a double.
  double step() const { return scale_ > 0 ? unit_ / scale_ : 0; }
  /// The nearest value in `allowed`, or else the nearest.
  double round(double number, NumberRange allowed = {}) const;

 private:
  /// A step is one over the other, so that a tenth is rounded as 0.1 is read.
  double unit_ = 1;
  double scale_ = 0;
  /// Moments this far away, such as the last of the year 9999, are placeholders and stay.
  double unrounded_from_;
};

/// Turns estimates of a binned variable into values that its column could hold. The variable must
/// outlive it.
class ValidValues {
 public:
  explicit ValidValues(const Variable& variable);

  const Precision& precision() const { return precision_; }

  /// The nearest that has the column's precision and lies in no gap, or the nearest of its listed
  /// values.
  double nearest(double number, NumberRange allowed = {}) const;
  /// The same for a mean. One in a wide gap, as between 0 and the years, is like neither side, so
  /// it becomes the mean of the side that is likelier.
  double for_mean(double mean, std::span<const double> probabilities,
                  NumberRange allowed = {}) const;

  /// Whether the bin holds a single value.
  bool is_point_mass(State bin) const;
  bool has_wide_gaps() const { return std::ranges::any_of(gaps_, &Gap::is_wide); }
  bool is_in_gap(double number) const { return gap_at(number) != nullptr; }

 private:
  /// No value lies strictly between the ends.
  struct Gap {
    double low;
    double high;
    bool is_wide;
  };

  void find_gaps();
  const Gap* gap_at(double number) const;
  /// NaN where there is no value.
  double mean_within(std::span<const double> probabilities, double low, double high) const;

  const Variable* variable_;
  Precision precision_;
  std::optional<IntervalSteps> steps_;
  std::vector<Gap> gaps_;
};

}  // namespace bayes
