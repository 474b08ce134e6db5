#include "effects/separating_columns.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

/// In standard errors.
constexpr double sure_slope = 4;
constexpr double sure_mean = 3;

}  // namespace

Claim claim_of_number(const TwoSides& sides, std::span<const double> numbers,
                      std::span<const double> residuals, double unexplained, double design_effect,
                      Context& context) {
  const TwoSides::Pair means = sides.total({}, numbers, context).front();
  const TwoSides::Pair left = sides.total({}, residuals, context).front();
  double squares = 0;
  TwoSides::Moments products;
  for_each_step(numbers.size(), context, [&](std::size_t row) {
    const int side = row < sides.first_after ? 0 : 1;
    const double distance = numbers[row] - means[side].mean();
    if (std::isnan(distance)) return;
    const double weight = sides.data.weight(row);
    const double product = distance * (residuals[row] - left[side].mean());
    squares += weight * distance * distance;
    products += {weight, weight * product, weight * product * product};
  });
  const double scale = (means[1].mean() - means[0].mean()) / squares;
  const double part = scale * products.sum;
  const double variance = scale * scale * design_effect * products.squares;
  if (!(part * part > sure_slope * sure_slope * variance)) return {};
  return {std::clamp(part, std::min(unexplained, 0.0), std::max(unexplained, 0.0)), variance};
}

Claim claim_of_category(const TwoSides& sides, VariableId id, std::span<const double> residuals,
                        double unexplained, double design_effect, Context& context) {
  const TwoSides::Pair whole = sides.total({}, residuals, context).front();
  const std::vector<TwoSides::Pair> by_state = sides.total({&id, 1}, residuals, context);
  for (const int side : {0, 1}) {
    double highest = -HUGE_VAL;
    double lowest = HUGE_VAL;
    for (const TwoSides::Pair& state : by_state) {
      const TwoSides::Moments& own = state[side];
      if (own.weight == 0) continue;
      const double variance =
          std::max(own.squares / own.weight, whole[side].squares / whole[side].weight);
      const double margin = sure_mean * std::sqrt(design_effect * variance / own.weight);
      highest = std::max(highest, own.mean() - margin);
      lowest = std::min(lowest, own.mean() + margin);
    }
    if (2 * (highest - lowest) > std::abs(unexplained)) return {unexplained};
  }
  return {};
}

}  // namespace bayes
