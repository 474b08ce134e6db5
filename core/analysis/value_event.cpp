#include "analysis/value_event.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/range_evidence.hpp"
#include "schema/interval_steps.hpp"

namespace bayes {
namespace {

bool lies_in(NumberRange range, double number) {
  return range.low <= number && number <= range.high;
}

void drop_repeats(std::vector<ValueSet::Value>& values) {
  std::ranges::sort(values, {}, &ValueSet::Value::key);
  const auto same = [](const auto& first, const auto& second) {
    return first.key() == second.key();
  };
  values.erase(std::unique(values.begin(), values.end(), same), values.end());
}

/// Finds the share of single values in their states.
class ValueShares {
 public:
  ValueShares(const Variable& variable, const StateMatcher& matcher)
      : variable_(variable),
        matcher_(matcher),
        steps_(IntervalSteps::of(variable)),
        knows_values_(std::ranges::any_of(
            variable.codec.bins, [](const BinSummary& bin) { return !bin.quantiles.empty(); })) {}

  double of(const ValueSet::Value& value) const {
    if (!value.label.empty()) return matcher_.pooled_share(value.label);
    // Bins that were written by hand have no training values, so a number stands for its whole bin.
    if (!knows_values_) return 1;
    const double share = shares_in_range(variable_, matcher_, range_of(value.number))[value.state];
    // Between training values of a continuous type, the share is only the width of one double.
    const bool is_continuous = granularity(variable_.codec.type) == 0 && !steps_;
    return is_continuous && share < 1e-9 ? 0 : share;
  }

 private:
  NumberRange range_of(double number) const {
    constexpr double past_finite = std::numeric_limits<double>::max() / 2;
    if (std::isinf(number))
      return number < 0 ? NumberRange{number, -past_finite} : NumberRange{past_finite, number};
    const auto around = steps_ ? steps_->surroundings(number) : std::nullopt;
    return around ? NumberRange{around->below, around->above} : NumberRange{number, number};
  }

  const Variable& variable_;
  const StateMatcher& matcher_;
  std::optional<IntervalSteps> steps_;
  bool knows_values_;
};

/// `chances_of` where `asked` lists single values, and at most a range is known.
std::vector<double> chances_of_values(const ValueSet& asked, std::optional<NumberRange> known,
                                      const Variable& variable, const StateMatcher& matcher,
                                      Context& context) {
  const ValueShares shares(variable, matcher);
  std::vector<double> chances(variable.size(), 0);
  const std::vector<double> of_known =
      known ? shares_in_range(variable, matcher, *known) : std::vector<double>(chances.size(), 1);
  for (const ValueSet::Value& value : asked.values) {
    context.poll();
    if (known && !lies_in(*known, value.number)) continue;
    double& chance = chances[value.state];
    if (known && known->low == known->high) {
      chance = 1;
    } else if (of_known[value.state] > 0) {
      chance = std::min(1.0, chance + shares.of(value) / of_known[value.state]);
    }
  }
  return chances;
}

/// Overwrites the chance of each state in which `known` lists single values, with the share of
/// those values that `asked` holds.
void count_known_values(const ValueSet& asked, const ValueSet& known,
                        std::vector<double>& chances) {
  std::vector<double> listed(chances.size(), 0);
  std::vector<double> held(chances.size(), 0);
  for (const ValueSet::Value& value : known.values) {
    ++listed[value.state];
    const bool holds = asked.range ? lies_in(*asked.range, value.number)
                                   : std::ranges::binary_search(asked.values, value.key(), {},
                                                                &ValueSet::Value::key);
    if (holds) ++held[value.state];
  }
  for (const State state : known.states) listed[state] = 0;
  for (std::size_t state = 0; state < chances.size(); ++state) {
    if (listed[state] > 0) chances[state] = held[state] / listed[state];
  }
}

}  // namespace

void ValueSet::add(const Variable& variable, const StateMatcher& matcher, const Match& match) {
  const std::string_view label = matcher.pooled_label(match);
  const bool tells_numbers = variable.is_binned() || matcher.has_neighbours();
  if (!label.empty() || (tells_numbers && !std::isnan(match.number))) {
    values.push_back({match.state, match.number, label});
  } else {
    states.push_back(match.state);
  }
}

std::vector<double> chances_of(ValueSet asked, ValueSet known, const Variable& variable,
                               const StateMatcher& matcher, Context& context) {
  drop_repeats(asked.values);
  drop_repeats(known.values);
  std::vector<double> chances;
  if (!asked.range) {
    chances = chances_of_values(asked, known.range, variable, matcher, context);
  } else if (known.range) {
    chances = shares_given_range(variable, matcher, *asked.range, *known.range);
  } else {
    chances = shares_in_range(variable, matcher, *asked.range);
  }
  count_known_values(asked, known, chances);
  for (const State state : asked.states) chances[state] = 1;
  return chances;
}

std::vector<double> list_likelihood(const ValueSet& listed, const Variable& variable,
                                    const StateMatcher& matcher, Context& context) {
  std::vector<double> weights = chances_of(listed, {}, variable, matcher, context);
  if (const double largest = std::ranges::max(weights); largest > 0) {
    for (double& weight : weights) weight /= largest;
  } else {
    for (const ValueSet::Value& value : listed.values) weights[value.state] = 1;
  }
  return weights;
}

}  // namespace bayes
