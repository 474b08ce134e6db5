#include "network/range_evidence.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

/// From `from` up to but excluding `to`. A whole number or day covers the stretch up to the next.
struct Stretch {
  double from;
  double to;
};

Stretch stretch_of(NumberRange range, ValueType type) {
  const double grain = granularity(type);
  if (grain == 0) return {range.low, std::nextafter(range.high, HUGE_VAL)};
  // The quotient of the smallest numbers would vanish.
  const auto whole = [grain](double end) { return end / static_cast<long double>(grain); };
  return {static_cast<double>(std::ceil(whole(range.low)) * grain),
          static_cast<double>((std::floor(whole(range.high)) + 1) * grain)};
}

Stretch stretch_of_bin(const Variable& variable, State bin) {
  return {bin == 0 ? -HUGE_VAL : variable.cuts[bin - 1],
          bin == std::ssize(variable.cuts) ? HUGE_VAL : variable.cuts[bin]};
}

bool overlap(Stretch first, Stretch second) {
  return std::max(first.from, second.from) < std::min(first.to, second.to);
}

/// The share of a bin's finite values below `end`, which lies inside the bin. Values are taken to
/// be spread evenly between neighbouring quantiles, or over a bin that has none.
double finite_share_below(const Variable& variable, State bin, double end) {
  const double grain = granularity(variable.type);
  std::vector<double> knots = variable.bins[bin].quantiles;
  if (knots.size() < 2) {
    const Stretch whole = stretch_of_bin(variable, bin);
    if (std::isinf(whole.to - whole.from)) return variable.bins[bin].mean < end ? 1 : 0;
    knots = {whole.from, whole.to};
  } else {
    for (std::size_t index = 1; index < knots.size(); ++index) {
      knots[index] += index + 1 == knots.size() ? grain : grain / 2;
    }
  }
  const auto above = std::ranges::lower_bound(knots, end);
  if (above == knots.begin() || above == knots.end()) return above == knots.begin() ? 0 : 1;
  const long double start = above[-1];
  const auto part = static_cast<double>((end - start) / (*above - start));
  return (static_cast<double>(above - knots.begin() - 1) + part) /
         static_cast<double>(knots.size() - 1);
}

double share_below(const Variable& variable, State bin, double end) {
  const Stretch whole = stretch_of_bin(variable, bin);
  if (end <= whole.from || end >= whole.to) return end <= whole.from ? 0 : 1;
  const double infinite = variable.bins[bin].infinite_share;
  return (std::isinf(whole.to) ? 0 : infinite) +
         (1 - infinite) * finite_share_below(variable, bin, end);
}

}  // namespace

std::vector<double> shares_in_range(const Variable& variable, const StateMatcher& matcher,
                                    NumberRange range) {
  std::vector<double> shares(variable.size(), 0);
  const Stretch stretch = stretch_of(range, variable.type);
  const auto holds = [&](double number) { return range.low <= number && number <= range.high; };
  for (State state = 0; state < variable.ordinary_states(); ++state) {
    if (variable.kind == VariableKind::binned) {
      shares[state] = std::max(0.0, share_below(variable, state, stretch.to) -
                                        share_below(variable, state, stretch.from));
    } else {
      shares[state] = holds(matcher.number_of(state)) ? 1 : 0;
    }
  }
  for (const std::string& value : variable.pooled_values) {
    if (holds(matcher.text(value).number)) ++shares[variable.pooled_state];
  }
  if (!variable.pooled_values.empty())
    shares[variable.pooled_state] /= static_cast<double>(variable.pooled_values.size());
  return shares;
}

std::vector<double> range_likelihood(const Variable& variable, const StateMatcher& matcher,
                                     NumberRange range) {
  std::vector<double> weights = shares_in_range(variable, matcher, range);
  if (std::ranges::max(weights) > 0) return weights;
  for (State bin = 0; bin < std::ssize(variable.bins); ++bin) {
    weights[bin] = overlap(stretch_of(range, variable.type), stretch_of_bin(variable, bin)) ? 1 : 0;
  }
  return weights;
}

std::vector<double> shares_given_range(const Variable& variable, const StateMatcher& matcher,
                                       NumberRange asked, NumberRange known) {
  const NumberRange both{std::max(asked.low, known.low), std::min(asked.high, known.high)};
  std::vector<double> shares = shares_in_range(variable, matcher, both);
  const std::vector<double> of_known = shares_in_range(variable, matcher, known);
  for (std::size_t state = 0; state < shares.size(); ++state) {
    const double by_bounds = both.low <= both.high ? 1 : 0;
    shares[state] = known.low < known.high && of_known[state] > 0
                        ? std::min(1.0, shares[state] / of_known[state])
                        : by_bounds;
  }
  return shares;
}

}  // namespace bayes
