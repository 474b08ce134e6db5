#include "regression/residuals.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/sort.hpp"

namespace bayes {
namespace {

std::span<const double> all_residual_levels() {
  static const auto levels = [] {
    std::array<double, residual_levels> all{};
    for (int index = 0; index < residual_levels; ++index) all[index] = residual_level(index);
    return all;
  }();
  return levels;
}

/// `from` is ascending, and `at` lies within it.
double interpolate(std::span<const double> from, std::span<const double> to, double at) {
  const std::size_t above = std::upper_bound(from.begin() + 1, from.end() - 1, at) - from.begin();
  const double width = from[above] - from[above - 1];
  return std::lerp(to[above - 1], to[above], width > 0 ? (at - from[above - 1]) / width : 1);
}

}  // namespace

std::vector<double> residual_quantiles(std::vector<WeightedValue>& residuals, Context& context) {
  cancellable_sort(
      residuals, [](const auto& left, const auto& right) { return left.value < right.value; },
      context);
  double total = 0;
  for (const WeightedValue& residual : residuals) total += residual.weight;
  std::vector<double> quantiles;
  auto next = residuals.begin();
  double reached = next->weight;
  for (const double level : all_residual_levels()) {
    while (reached < level * total && next + 1 != residuals.end()) reached += (++next)->weight;
    quantiles.push_back(next->value);
  }
  return quantiles;
}

double residual_at(std::span<const double> quantiles, double share) {
  const std::span<const double> levels = all_residual_levels();
  return interpolate(levels, quantiles, std::clamp(share, levels.front(), levels.back()));
}

double share_below(std::span<const double> quantiles, double residual) {
  if (!(residual > quantiles.front())) return 0;
  return residual > quantiles.back() ? 1 : interpolate(quantiles, all_residual_levels(), residual);
}

}  // namespace bayes
