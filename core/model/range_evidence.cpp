#include "model/range_evidence.hpp"

#include <algorithm>
#include <cmath>

#include "schema/knots.hpp"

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
  return {bin == 0 ? -HUGE_VAL : variable.codec.cuts[bin - 1],
          bin == std::ssize(variable.codec.cuts) ? HUGE_VAL : variable.codec.cuts[bin]};
}

bool overlap(Stretch first, Stretch second) {
  return std::max(first.from, second.from) < std::min(first.to, second.to);
}

/// The share of a bin's finite values below `end`, which lies inside the bin. They are taken to be
/// spread evenly over a bin that has no quantiles.
double finite_share_below(const Variable& variable, State bin, double end) {
  const double grain = granularity(variable.codec.type);
  const BinSummary& summary = variable.codec.bins[bin];
  if (!summary.quantiles.empty()) {
    const Knots knots = knots_of(summary, grain);
    return weight_below(knots, end, grain) / total_weight(knots);
  }
  const Stretch whole = stretch_of_bin(variable, bin);
  if (std::isinf(whole.to - whole.from)) return summary.mean < end ? 1 : 0;
  return (end - whole.from) / (whole.to - whole.from);
}

double share_below(const Variable& variable, State bin, double end) {
  const Stretch whole = stretch_of_bin(variable, bin);
  if (end <= whole.from || end >= whole.to) return end <= whole.from ? 0 : 1;
  const double infinite = variable.codec.bins[bin].infinite_share;
  return (std::isinf(whole.to) ? 0 : infinite) +
         (1 - infinite) * finite_share_below(variable, bin, end);
}

}  // namespace

std::vector<double> shares_in_range(const Variable& variable, const StateMatcher& matcher,
                                    NumberRange range) {
  std::vector<double> shares(variable.size(), 0);
  const Stretch stretch = stretch_of(range, variable.codec.type);
  const auto holds = [&](double number) { return range.low <= number && number <= range.high; };
  for (State state = 0; state < variable.ordinary_states(); ++state) {
    if (variable.is_binned()) {
      shares[state] = std::max(0.0, share_below(variable, state, stretch.to) -
                                        share_below(variable, state, stretch.from));
    } else {
      shares[state] = holds(matcher.number_of(state)) ? 1 : 0;
    }
  }
  for (const std::string& value : variable.codec.pooled_values) {
    if (holds(matcher.text(value).number))
      shares[variable.domain.pooled_state] += matcher.pooled_share(value);
  }
  return shares;
}

std::vector<double> range_likelihood(const Variable& variable, const StateMatcher& matcher,
                                     NumberRange range) {
  std::vector<double> weights = shares_in_range(variable, matcher, range);
  if (std::ranges::max(weights) > 0) return weights;
  for (State bin = 0; bin < std::ssize(variable.codec.bins); ++bin) {
    weights[bin] =
        overlap(stretch_of(range, variable.codec.type), stretch_of_bin(variable, bin)) ? 1 : 0;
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
