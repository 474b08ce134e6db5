#include "conditional/kind.hpp"

#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"

namespace bayes {

void DistributionCheck::require(bool holds, std::string_view fault) const {
  if (holds) return;
  throw Error(ErrorKind::malformed_input,
              fmt::format("the distribution of variable {} {}", quote(name), fault));
}

void DistributionCheck::require_cpt_row(std::span<const double> cells, double spare,
                                        std::size_t index) const {
  double sum = 0;
  bool negative = spare < 0;
  for (const double cell : cells) {
    sum += cell;
    negative |= cell < 0;
  }
  sum += spare;
  if (!negative && std::abs(sum - 1) <= 1e-9) return;
  require(false, negative ? fmt::format("has a negative number in row {}", index + 1)
                          : fmt::format("sums to {} in row {}", sum, index + 1));
}

void DistributionCheck::require_cpt_rows(std::span<const double> cells, double count) const {
  if (static_cast<double>(cells.size()) != count * shape.states) {
    require(false,
            fmt::format("has {} numbers where {} are needed", cells.size(), count * shape.states));
  }
  for (std::size_t start = 0; start < cells.size(); start += shape.states) {
    require_cpt_row(cells.subspan(start, shape.states), 0, start / shape.states);
  }
}

}  // namespace bayes
