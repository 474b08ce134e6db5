#pragma once

#include "base/value.hpp"

namespace bayes {

/// Whether values of the two types are on one scale. Text labels are read as plain numbers.
constexpr bool comparable(ValueType first, ValueType second) {
  const auto is_moment = [](ValueType type) {
    return type == ValueType::date || type == ValueType::timestamp;
  };
  return is_moment(first) == is_moment(second) &&
         (first == ValueType::interval) == (second == ValueType::interval);
}

}  // namespace bayes
