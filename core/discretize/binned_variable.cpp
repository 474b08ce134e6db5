#include "discretize/binned_variable.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "discretize/cuts.hpp"

namespace bayes {
namespace {

/// The parts of equal weight into which a bin's summary divides it.
constexpr int summary_parts = 16;

BinSummary summarise_bin(const SortedValues& sorted, std::size_t first, std::size_t last) {
  const double lowest = sorted.values[first];
  const double highest = sorted.values[last - 1];
  const double weight = sorted.weight(first, last);
  if (last - first == 1 || weight <= 0) return {lowest, {lowest, highest}};

  long double sum = 0;
  for (std::size_t value = first; value < last; ++value) {
    sum += static_cast<long double>(sorted.weight(value, value + 1)) * sorted.values[value];
  }
  BinSummary summary{std::clamp(static_cast<double>(sum / weight), lowest, highest), {lowest}};
  const double* cumulative = sorted.cumulative.data();
  for (int part = 1; part < summary_parts; ++part) {
    const double below = cumulative[first] + weight * part / summary_parts;
    const double* next = std::upper_bound(cumulative + first + 1, cumulative + last, below);
    summary.quantiles.push_back(sorted.values[next - cumulative - 1]);
  }
  summary.quantiles.push_back(highest);
  return summary;
}

/// A bin without values is represented by its middle, or by its only end.
BinSummary summarise_empty_bin(std::span<const double> cuts, std::size_t bin, ValueType type) {
  if (cuts.empty()) return {};
  if (bin == cuts.size()) return {cuts.back(), {}};
  if (bin > 0) return {std::lerp(cuts[bin - 1], cuts[bin], 0.5), {}};
  return {cuts.front() - granularity(type), {}};
}

}  // namespace

void require_valid_cuts(std::span<const double> cuts) {
  if (cuts.size() >= max_bins) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} cuts make more than {} bins", cuts.size(), max_bins));
  }
  for (std::size_t index = 0; index < cuts.size(); ++index) {
    if (std::isfinite(cuts[index]) && (index == 0 || cuts[index - 1] < cuts[index])) continue;
    throw Error(ErrorKind::invalid_argument,
                fmt::format("cuts must be finite and ascending, but cut {} is {}", index + 1,
                            format_value(cuts[index], ValueType::real)),
                "List each cut once, from the lowest to the highest. The end bins are open.");
  }
}

std::string bin_label(std::span<const double> cuts, State bin, ValueType type) {
  const auto text = [&](double cut) {
    // A user's cut may lie between two values of the type.
    const double grain = granularity(type);
    if (grain == 0 || std::fmod(cut, grain) == 0) return format_value(cut, type);
    return format_value(cut, type == ValueType::date ? ValueType::timestamp : ValueType::real);
  };
  return (bin == 0 ? "(-inf" : '[' + text(cuts[bin - 1])) + ',' +
         (bin == std::ssize(cuts) ? "inf" : text(cuts[bin])) + ')';
}

Variable binned_variable(std::string name, const SortedValues& sorted, std::vector<double> cuts) {
  require_valid_cuts(cuts);
  Variable variable{.name = std::move(name), .kind = VariableKind::binned, .type = sorted.type};
  std::size_t first = 0;
  for (std::size_t bin = 0; bin <= cuts.size(); ++bin) {
    const std::size_t last = bin < cuts.size() ? sorted.boundary_of(cuts[bin]) : sorted.size();
    variable.states.push_back(bin_label(cuts, static_cast<State>(bin), sorted.type));
    variable.bins.push_back(first < last ? summarise_bin(sorted, first, last)
                                         : summarise_empty_bin(cuts, bin, sorted.type));
    first = last;
  }
  const std::vector<double> weights = bin_weights(sorted, cuts);
  if (sorted.negative_infinity_weight > 0) {
    variable.bins.front().infinite_share = sorted.negative_infinity_weight / weights.front();
  }
  if (sorted.positive_infinity_weight > 0) {
    double& share = variable.bins.back().infinite_share;
    share = std::min(share + sorted.positive_infinity_weight / weights.back(), 1.0);
  }
  variable.cuts = std::move(cuts);
  if (sorted.null_weight > 0) {
    variable.null_fraction =
        sorted.null_weight / (sorted.null_weight + sorted.total() +
                              sorted.negative_infinity_weight + sorted.positive_infinity_weight);
  }
  return variable;
}

}  // namespace bayes
