#include "predict/refinement.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "predict/imputation.hpp"

namespace bayes {
namespace {

using Aim = Refining::Aim;

/// A derived value may break an order, and another draw seldom does.
constexpr int most_row_attempts = 8;
constexpr int most_number_attempts = 8;
/// In a draw from the network, a number is drawn anew only if the values before it say most of what
/// its regression would.
constexpr double most_missing_share_to_redraw = 0.4;

/// Where most rows lack a value, as they lack a remark, those that have one are special.
constexpr double most_null_fraction_by_chance = 0.5;

}  // namespace

void Refiner::refine(const ObservedRow& row, std::span<Fill> fills, const Refining& refining,
                     Context& context) {
  refining_ = refining;
  first_fills_.assign(fills.begin(), fills.end());
  const RuleKeeper& rules = tools_.rules(context);
  int fewest = std::numeric_limits<int>::max();
  for (int attempt = 0; attempt < (draws() ? most_row_attempts : 2); ++attempt) {
    std::ranges::copy(first_fills_, fills.begin());
    read_given(row, context);
    takes_keys_first_ = attempt % 2 == 1;
    const int broken_as_given = attempt == 0 ? 0 : rules.count_broken(values_);
    if (fewest <= broken_as_given) break;
    refine_once(fills, context);
    const int broken = rules.count_broken(values_);
    if (broken == 0) return;
    if (broken < fewest) best_fills_.assign(fills.begin(), fills.end());
    fewest = std::min(fewest, broken);
  }
  std::ranges::copy(best_fills_, fills.begin());
}

bool Refiner::predicts(VariableId id) const {
  return refining_.uses_regressions && tools_.has_regression(id) &&
         (refining_.aim != Aim::numbers_of_draw || tools_.model().network.variable(id).is_binned());
}

void Refiner::read_given(const ObservedRow& row, Context& context) {
  const Network& network = tools_.model().network;
  const RuleKeeper& rules = tools_.rules(context);
  row_ = row;
  values_.assign(network.size(), no_value);
  for (VariableId id = 0; id < network.size(); ++id) {
    if (rules.has_rules(id))
      values_[id] = tools_.rule_value(
          {id, row.evidence.states[id], row.evidence.numbers[id], row.pooled_values[id]});
  }
}

void Refiner::refine_once(std::span<Fill> fills, Context& context) {
  const Network& network = tools_.model().network;
  const RuleKeeper& rules = tools_.rules(context);
  open_.clear();
  for (Fill& fill : fills) {
    open_.push_back(&fill);
    if (refining_.aim == Aim::numbers_of_draw) row_.evidence.states[fill.variable] = fill.state;
  }
  // The network's own fills go first, since they were chosen together. A value that the row has
  // reason to lack goes last, so that no rule passes the guess on.
  std::ranges::sort(open_, {}, [&](const Fill* fill) {
    const Variable& variable = network.variable(fill->variable);
    return std::tuple<bool, bool, int, bool, bool, const std::string&>(
        is_informative_null(fill->variable), !(takes_keys_first_ && rules.is_key(fill->variable)),
        rules.rank(fill->variable), predicts(fill->variable), variable.is_binned(), variable.name);
  });
  for (auto next = open_.begin(); next != open_.end(); ++next) {
    context.poll();
    const auto is_determined = [&](const Fill* fill) {
      return rules.has_rules(fill->variable) &&
             !std::isnan(rules.on(fill->variable, values_).fixed);
    };
    const bool has_news = next == open_.begin() || rules.has_rules(next[-1]->variable);
    if (const auto found = has_news ? std::find_if(next, open_.end(), is_determined) : open_.end();
        found != open_.end())
      std::rotate(next, found, found + 1);
    refine_fill(**next, rules.on((*next)->variable, values_), context);
    accept(**next);
  }
}

bool Refiner::is_informative_null(VariableId id) const {
  const State given = row_.evidence.states[id];
  const Variable& variable = tools_.model().network.variable(id);
  return (given != unobserved && given == variable.domain.null_state) ||
         (refining_.aim != Aim::numbers_of_draw &&
          variable.codec.null_fraction > most_null_fraction_by_chance);
}

void Refiner::accept(const Fill& fill) {
  const Variable& variable = tools_.model().network.variable(fill.variable);
  values_[fill.variable] = tools_.rule_value(fill);
  const bool is_evidence = draws() || (refining_.aim == Aim::joint_best && !variable.is_binned());
  // A NULL that is a state says more than a guess at its value.
  if (!is_evidence || is_informative_null(fill.variable)) return;
  row_.evidence.states[fill.variable] = fill.state;
  row_.evidence.numbers[fill.variable] = fill.number;
  row_.pooled_values[fill.variable] = fill.pooled_value;
}

void Refiner::refine_fill(Fill& fill, const RuleKeeper::Constraint& constraint, Context& context) {
  const Variable& variable = tools_.model().network.variable(fill.variable);
  if (fill.state == variable.domain.null_state) return;
  if (!std::isnan(constraint.fixed)) {
    if (const Fill fixed = tools_.fill_for(fill.variable, constraint.fixed);
        fixed.state != unobserved) {
      fill = fixed;
      return;
    }
  }
  if ((constraint.is_key_of_known || takes_keys_first_) &&
      choose_key(fill, constraint.range, context))
    return;
  if (variable.is_binned()) {
    refine_number(fill, constraint.range, context);
    return refine_factor(fill, constraint);
  }
  if (predicts(fill.variable) || !constraint.allows(tools_.rule_value(fill)))
    refine_category(fill, constraint, context);
}

void Refiner::refine_number(Fill& fill, NumberRange range, Context& context) {
  const ValidValues& valid = tools_.valid_values(fill.variable);
  const bool keeps_rules = range.contains(fill.number);
  // Infinities and dates that stand for "no end" are the network's to place.
  const bool is_special = !std::isfinite(fill.number) ||
                          (is_moment(tools_.model().network.variable(fill.variable).codec.type) &&
                           std::abs(fill.number) >= far_seconds);
  if (keeps_rules && (is_special || !predicts(fill.variable) ||
                      (refining_.aim == Aim::numbers_of_draw && valid.is_point_mass(fill.state)))) {
    return;
  }
  double number = fill.number;
  Predictor& predictor = tools_.predictor(fill.variable, context);
  const bool asks_states = draws() || valid.has_wide_gaps();
  if (refining_.uses_regressions &&
      predictor.predict(row_, asks_states ? Predictor::Want::states : Predictor::Want::mean,
                        context)) {
    if (keeps_rules && refining_.aim == Aim::numbers_of_draw &&
        predictor.opinions().missing_share > most_missing_share_to_redraw)
      return;
    number = draws() ? drawn_number(fill, predictor, range, context)
                     : valid.for_mean(predictor.mean(), predictor.probabilities(), range);
  }
  if (!std::isnan(number)) fill = tools_.fill_for(fill.variable, valid.nearest(number, range));
}

/// Moves a factor to the nearest value that divides the known product, if one lies near.
void Refiner::refine_factor(Fill& fill, const RuleKeeper::Constraint& constraint) {
  constexpr int most_steps = 100;
  if (constraint.allows(fill.number)) return;
  const ValidValues& valid = tools_.valid_values(fill.variable);
  const std::vector<BinSummary>& bins = tools_.model().network.variable(fill.variable).codec.bins;
  if (bins.front().quantiles.empty() || bins.back().quantiles.empty()) return;
  const NumberRange seen{bins.front().quantiles.front(), bins.back().quantiles.back()};
  for (int steps = 1; steps <= most_steps; ++steps) {
    for (const int direction : {-1, 1}) {
      const double number =
          valid.nearest(fill.number + direction * steps * valid.precision().step());
      if (!seen.contains(number) || !constraint.allows(number)) continue;
      fill = tools_.fill_for(fill.variable, number);
      return;
    }
  }
}

/// A smooth spread has no point masses, so the bins decide whether the draw is one.
double Refiner::drawn_number(const Fill& fill, Predictor& predictor, NumberRange range,
                             Context& context) {
  const Variable& variable = predictor.variable();
  const ValidValues& valid = tools_.valid_values(fill.variable);
  Random& random = *refining_.random;
  const auto bins = predictor.probabilities().first(variable.ordinary_states());
  const double total = std::accumulate(bins.begin(), bins.end(), 0.0);
  const double error = shared_error(predictor, context);
  double number = fill.number;
  for (int attempt = 0; attempt < most_number_attempts && total > 0; ++attempt) {
    const State bin =
        refining_.aim == Aim::numbers_of_draw ? fill.state : random.choose(bins, total);
    if (valid.is_point_mass(bin) && range.contains(variable.codec.bins[bin].mean))
      return variable.codec.bins[bin].mean;
    for (int inner = 0; inner < most_number_attempts; ++inner) {
      number = predictor.quantile(random.uniform(), context) + error;
      if (!std::isnan(number) && range.contains(number) && !valid.is_in_gap(number) &&
          !valid.is_point_mass(variable.codec.bin_of(number)))
        return number;
    }
    if (!valid.is_point_mass(bin) && range.low == -HUGE_VAL && range.high == HUGE_VAL)
      return draw_value(variable, bin, random);
  }
  return number;
}

/// The error of a regression's intercept and slopes, each about that of one row over the root of
/// the rows.
double Refiner::shared_error(const Predictor& predictor, Context& context) const {
  const Regression* regression = predictor.regression();
  if (refining_.world == 0 || regression == nullptr || predictor.is_posterior() ||
      regression->evidence < 1)
    return 0;
  Random random(refining_.world, hash_text(regression->variable));
  const auto normal = [&] {
    return 2 * (random.uniform() + random.uniform() + random.uniform()) - 3;
  };
  double sum = normal();
  for (const Feature& feature : regression->features) {
    if (feature.kind == FeatureKind::value)
      sum += normal() * standardised(feature, predictor.inputs().values()[feature.input].value);
  }
  constexpr double one_deviation = 0.8413;
  const double deviation = (predictor.quantile(one_deviation, context) -
                            predictor.quantile(1 - one_deviation, context)) /
                           2;
  return sum * deviation / std::sqrt(regression->evidence);
}

void Refiner::refine_category(Fill& fill, const RuleKeeper::Constraint& constraint,
                              Context& context) {
  Predictor& predictor = tools_.predictor(fill.variable, context);
  if (!predictor.predict(row_, Predictor::Want::states, context)) return;
  chances_.assign(predictor.probabilities().begin(),
                  predictor.probabilities().begin() + predictor.variable().ordinary_states());
  for (State state = 0; state < std::ssize(chances_); ++state) {
    if (!constraint.allows(predictor.matcher().number_of(state))) chances_[state] = 0;
  }
  const double total = std::accumulate(chances_.begin(), chances_.end(), 0.0);
  if (!(total > 0)) return;
  fill = {fill.variable,
          draws() ? refining_.random->choose(chances_, total)
                  : static_cast<State>(std::ranges::max_element(chances_) - chances_.begin())};
}

/// False if no key fits.
bool Refiner::choose_key(Fill& fill, NumberRange range, Context& context) {
  const RuleKeeper& rules = tools_.rules(context);
  std::vector<double> keys = rules.fitting_keys(fill.variable, values_);
  std::erase_if(keys, [&](double key) {
    if (!takes_keys_first_) return !range.contains(key);
    context.poll();
    return !rules.can_follow(fill.variable, key, values_);
  });
  if (keys.empty()) return false;
  if (!predicts(fill.variable) && std::ranges::binary_search(keys, tools_.rule_value(fill)))
    return true;
  Predictor& predictor = tools_.predictor(fill.variable, context);
  if (!predictor.predict(row_, Predictor::Want::states, context)) return false;
  const Variable& variable = predictor.variable();
  chances_.clear();
  for (const double key : keys) {
    const Fill candidate = tools_.fill_for(fill.variable, key);
    const double share = candidate.pooled_value == unobserved
                             ? 1
                             : predictor.matcher().pooled_share(
                                   variable.codec.pooled_values[candidate.pooled_value]);
    chances_.push_back(
        candidate.state == unobserved ? 0 : share * predictor.probabilities()[candidate.state]);
  }
  const double total = std::accumulate(chances_.begin(), chances_.end(), 0.0);
  if (!(total > 0)) return false;
  fill = tools_.fill_for(fill.variable,
                         keys[draws() ? refining_.random->choose(chances_, total)
                                      : std::ranges::max_element(chances_) - chances_.begin()]);
  return true;
}

}  // namespace bayes
