#include "discretize/binned_variable.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "discretize/cuts.hpp"
#include "schema/knots.hpp"

namespace bayes {
namespace {

/// The candidates for a bin's knots divide it into this many parts of equal weight.
constexpr std::size_t candidate_parts = 64;

/// The positions of the values that may become knots: all, if they are few. Otherwise quantiles,
/// values ever nearer to both ends, and the two sides of the widest gap between each of those and
/// the next.
std::vector<std::size_t> knot_candidates(const SortedValues& sorted, std::size_t first,
                                         std::size_t last) {
  std::vector<std::size_t> positions;
  const double* cumulative = sorted.cumulative.data();
  if (last - first <= 2 * candidate_parts) {
    positions.resize(last - first);
    std::iota(positions.begin(), positions.end(), first);
    return positions;
  }
  for (std::size_t part = 1; part < candidate_parts; ++part) {
    const double below = cumulative[first] +
                         sorted.weight(first, last) * static_cast<double>(part) / candidate_parts;
    positions.push_back(std::upper_bound(cumulative + first + 1, cumulative + last, below) -
                        cumulative - 1);
  }
  for (std::size_t depth = 0; depth * candidate_parts < last - first; depth = 2 * depth + 1) {
    positions.insert(positions.end(), {first + depth, last - 1 - depth});
  }
  std::ranges::sort(positions);
  for (std::size_t index = 1, known = positions.size(); index < known; ++index) {
    const auto gap = [&](std::size_t value) {
      return sorted.values[value] - sorted.values[value - 1];
    };
    std::size_t widest = positions[index];
    for (std::size_t value = positions[index - 1] + 1; value < positions[index]; ++value) {
      if (gap(value) > gap(widest)) widest = value;
    }
    if (widest > first) positions.insert(positions.end(), {widest - 1, widest});
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

BinSummary summarise_bin(const SortedValues& sorted, std::size_t first, std::size_t last) {
  const double weight = sorted.weight(first, last);
  // Beside heavy values, the weight of light ones may be lost in rounding.
  if (weight <= 0) return {sorted.values[first], {sorted.values[first], sorted.values[last - 1]}};
  long double sum = 0;
  for (std::size_t value = first; value < last; ++value) {
    sum += static_cast<long double>(sorted.weight(value, value + 1)) * sorted.values[value];
  }
  Knots knots;
  std::size_t next = first;
  for (const std::size_t value : knot_candidates(sorted, first, last)) {
    knots.push_back(
        {sorted.values[value], sorted.weight(value, value + 1), sorted.weight(next, value)});
    next = value + 1;
  }
  return summarise_knots(knots, static_cast<double>(sum / weight));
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

Variable empty_bins(std::string name, ValueType type, std::vector<double> cuts) {
  require_valid_cuts(cuts);
  Variable variable{.name = std::move(name), .codec = {Coding::binned, type}};
  for (std::size_t bin = 0; bin <= cuts.size(); ++bin) {
    variable.domain.states.push_back(bin_label(cuts, static_cast<State>(bin), type));
    variable.codec.bins.push_back(summarise_empty_bin(cuts, bin, type));
  }
  variable.codec.cuts = std::move(cuts);
  return variable;
}

Variable binned_variable(std::string name, const SortedValues& sorted, std::vector<double> cuts) {
  Variable variable = empty_bins(std::move(name), sorted.type, cuts);
  std::size_t first = 0;
  for (std::size_t bin = 0; bin <= cuts.size(); ++bin) {
    const std::size_t last = bin < cuts.size() ? sorted.boundary_of(cuts[bin]) : sorted.size();
    if (first < last) variable.codec.bins[bin] = summarise_bin(sorted, first, last);
    first = last;
  }
  const std::vector<double> weights = bin_weights(sorted, cuts);
  if (sorted.negative_infinity_weight > 0) {
    variable.codec.bins.front().infinite_share = sorted.negative_infinity_weight / weights.front();
  }
  if (sorted.positive_infinity_weight > 0) {
    double& share = variable.codec.bins.back().infinite_share;
    share = std::min(share + sorted.positive_infinity_weight / weights.back(), 1.0);
  }
  if (sorted.null_weight > 0) {
    variable.codec.null_fraction =
        sorted.null_weight / (sorted.null_weight + sorted.total() +
                              sorted.negative_infinity_weight + sorted.positive_infinity_weight);
  }
  return variable;
}

}  // namespace bayes
