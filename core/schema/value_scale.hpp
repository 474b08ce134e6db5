#pragma once

#include "schema/value.hpp"

namespace bayes {

/// Whether values of the two types are on one scale. Text labels are read as plain numbers.
constexpr bool comparable(ValueType first, ValueType second) {
  return is_moment(first) == is_moment(second) && is_interval(first) == is_interval(second);
}

}  // namespace bayes
