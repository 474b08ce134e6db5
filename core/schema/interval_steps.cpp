#include "schema/interval_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bayes {

std::optional<IntervalSteps> IntervalSteps::of(const Variable& variable) {
  if (!is_interval(variable.codec.type)) return std::nullopt;
  const bool has_values = std::ranges::any_of(
      variable.codec.bins, [](const BinSummary& bin) { return !bin.quantiles.empty(); });
  if (!has_values) return std::nullopt;
  for (const TimeUnit unit : {TimeUnit::year, TimeUnit::month, TimeUnit::day, TimeUnit::hour,
                              TimeUnit::minute, TimeUnit::second}) {
    if (unit < TimeUnit::day && counting_of(variable.codec.type) == Counting::days) continue;
    const IntervalSteps steps(variable, unit);
    const auto holds_steps = [&](const BinSummary& bin) {
      return std::ranges::all_of(bin.quantiles, [&](double value) { return steps.is_step(value); });
    };
    if (std::ranges::all_of(variable.codec.bins, holds_steps)) return steps;
  }
  return std::nullopt;
}

double IntervalSteps::round(double seconds, double low, double high) const {
  if (std::isinf(seconds)) return seconds;
  const WholeIntervals whole = around(seconds);
  for (const double step : {whole.nearer_to(seconds), whole.below, whole.above}) {
    if (step >= low && step <= high) return step;
  }
  return seconds;
}

double IntervalSteps::round_in_bin(double seconds, double low, double high) const {
  const std::vector<double>& cuts = variable_->codec.cuts;
  const State bin = variable_->codec.bin_of(seconds);
  if (bin > 0) low = std::max(low, cuts[bin - 1]);
  if (bin < std::ssize(cuts)) high = std::min(high, std::nextafter(cuts[bin], -HUGE_VAL));
  return round(seconds, low, high);
}

std::optional<WholeIntervals> IntervalSteps::surroundings(double seconds) const {
  if (!is_step(seconds)) return std::nullopt;
  return WholeIntervals{std::midpoint(around(seconds - 0.5).below, seconds),
                        std::midpoint(seconds, around(seconds + 0.5).above)};
}

}  // namespace bayes
