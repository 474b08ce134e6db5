#pragma once

#include <limits>

#include "schema/variable.hpp"

namespace bayes {

/// A value for one variable: a category's state, or a binned variable's state and number.
struct Fill {
  VariableId variable;
  State state;
  double number = std::numeric_limits<double>::quiet_NaN();
  /// In the pooled state, its position among the pooled values.
  int pooled_value = unobserved;
};

}  // namespace bayes
