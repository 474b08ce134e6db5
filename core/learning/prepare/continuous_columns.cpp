#include "learning/prepare/continuous_columns.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace bayes {

Variable continuous_variable(const RawColumn& column) {
  if (column.info.type == ValueType::text) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("column {} does not hold numbers", quote(column.info.name)),
                "Leave it out, or treat the data as discrete.");
  }
  double lowest = std::numeric_limits<double>::max();
  double highest = std::numeric_limits<double>::lowest();
  for (const double number : column.numbers) {
    lowest = std::min(lowest, number);
    highest = std::max(highest, number);
  }
  if (std::isinf(lowest) || std::isinf(highest)) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("column {} holds an infinite value", quote(column.info.name)),
                "Make such values NULL in the source, or treat the data as discrete.");
  }
  // Halves first, so that neither overflows.
  const Scaling scaling{lowest / 2 + highest / 2,
                        highest / 2 > lowest / 2 ? highest / 2 - lowest / 2 : 1};
  return {.name = column.info.name,
          .codec = {.coding = Coding::continuous, .type = column.info.type, .scaling = scaling}};
}

}  // namespace bayes
