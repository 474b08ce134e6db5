#include "predict/explanation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/d_separation.hpp"
#include "schema/state_values.hpp"

namespace bayes {
namespace {

/// A row that lacks more is mostly the network's, and gets Shapley values of the blend.
constexpr double most_missing_share_for_credits = 0.45;
/// Differences below this are rounding.
constexpr double least_effect = 1e-13;

/// Sums the other states, since one minus a probability near 1 has no digits left.
double log_odds_of(std::span<const double> probabilities, State state) {
  const auto chosen = probabilities.begin() + state;
  const double others = std::accumulate(probabilities.begin(), chosen,
                                        std::accumulate(chosen + 1, probabilities.end(), 0.0));
  return std::log(*chosen) - std::log(others);
}

std::optional<double> explained_value(Predictor& predictor, const ObservedRow& row,
                                      std::optional<State> state, Context& context) {
  if (!predictor.predict(row, state ? Predictor::Want::states : Predictor::Want::mean, context))
    return std::nullopt;
  const double value = state ? log_odds_of(predictor.probabilities(), *state) : predictor.mean();
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

/// Those of `told` that can change the posterior given some of the others: the ones that are joined
/// to the target in the graph of their ancestors.
std::vector<VariableId> relevant_among(const std::vector<VariableId>& told, const Network& network,
                                       VariableId target) {
  std::vector<VariableId> sources = told;
  sources.push_back(target);
  const std::vector<bool> is_ancestor = ancestors(network.dag(), sources);
  std::vector<bool> is_joined(network.size());
  for (std::vector<VariableId> open{target}; !open.empty();) {
    const VariableId id = open.back();
    open.pop_back();
    if (!is_ancestor[id] || is_joined[id]) continue;
    is_joined[id] = true;
    open.insert(open.end(), network.parents(id).begin(), network.parents(id).end());
    open.insert(open.end(), network.children(id).begin(), network.children(id).end());
  }
  std::vector<VariableId> relevant;
  std::ranges::copy_if(told, std::back_inserter(relevant),
                       [&](VariableId id) { return is_joined[id]; });
  return relevant;
}

/// By variable.
std::vector<double> shapley_effects(Predictor& predictor, const ObservedRow& row,
                                    std::vector<VariableId> players, std::optional<State> state,
                                    ShapleyEffort effort, Context& context) {
  const Network& network = predictor.network();
  if (predictor.regression() == nullptr)
    players = relevant_among(players, network, predictor.target());
  // Random orders then do not depend on the order of the columns.
  std::ranges::sort(players, {}, [&](VariableId id) { return network.variable(id).name; });
  ObservedRow part = row;
  const auto value = [&](const std::vector<bool>& members) {
    context.poll();
    std::ranges::fill(part.evidence.states, unobserved);
    part.evidence.likelihoods.clear();
    part.evidence.ranges.clear();
    for (std::size_t player = 0; player < players.size(); ++player) {
      if (!members[player]) continue;
      const VariableId id = players[player];
      part.evidence.states[id] = row.evidence.states[id];
      const auto soft = std::ranges::find(row.evidence.likelihoods, id, &Likelihood::variable);
      if (soft != row.evidence.likelihoods.end()) part.evidence.likelihoods.push_back(*soft);
      const auto range = std::ranges::find(row.evidence.ranges, id, &RangeEvidence::variable);
      if (range != row.evidence.ranges.end()) part.evidence.ranges.push_back(*range);
    }
    return explained_value(predictor, part, state, context).value_or(0);
  };
  const std::vector<double> values =
      shapley_values(static_cast<int>(players.size()), value, effort);
  std::vector<double> effects(network.size());
  for (std::size_t player = 0; player < players.size(); ++player)
    effects[players[player]] = values[player];
  return effects;
}

/// The slope of what is explained by each of the regression's outputs, averaged along the line from
/// the prior to the row (Aumann and Shapley, 1974), by Gauss-Legendre at three points.
std::vector<double> slopes_by_output(const Predictor& predictor, std::optional<State> state) {
  const std::vector<State>& classes = predictor.class_states();
  if (classes.empty()) return {1};
  if (classes.size() == 2 && state) return {*state == classes[1] ? 1.0 : -1.0};
  constexpr std::pair<double, double> points[] = {
      {0.1127016653792583, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8872983346207417, 5.0 / 18}};
  const Predictor::Opinions& opinions = predictor.opinions();
  const std::size_t first = classes.size() - opinions.prior.size();
  std::vector<double> slopes(classes.size());
  std::vector<double> chances(classes.size());
  for (const auto& [place, weight] : points) {
    for (std::size_t index = 0; index < classes.size(); ++index) {
      chances[index] = index < first ? 0
                                     : opinions.prior[index - first] +
                                           place * opinions.regression_lift[index - first];
      if (classes[index] == state) chances[index] = -HUGE_VAL;
    }
    const double highest = std::ranges::max(chances);
    double total = 0;
    for (double& chance : chances) total += chance = std::exp(chance - highest);
    double mean = 0;
    for (std::size_t index = 0; index < classes.size(); ++index) {
      chances[index] /= total;
      if (!state) mean += chances[index] * predictor.matcher().number_of(classes[index]);
    }
    for (std::size_t index = 0; index < classes.size(); ++index) {
      slopes[index] +=
          weight * (state
                        ? (classes[index] == state ? 1 : -chances[index])
                        : chances[index] * (predictor.matcher().number_of(classes[index]) - mean));
    }
  }
  slopes.erase(slopes.begin(), slopes.begin() + static_cast<std::ptrdiff_t>(first));
  return slopes;
}

bool can_use_credits(const Predictor& predictor, std::optional<State> state) {
  if (predictor.regression() == nullptr ||
      predictor.opinions().missing_share > most_missing_share_for_credits) {
    return false;
  }
  const std::vector<State>& classes = predictor.class_states();
  if (state) return std::ranges::count(classes, *state) > 0;
  return std::ranges::all_of(
      classes, [&](State each) { return std::isfinite(predictor.matcher().number_of(each)); });
}

/// By variable, for the row that was just predicted. They add up to `total`.
std::vector<double> credited_effects(Predictor& predictor, const std::vector<VariableId>& told,
                                     std::optional<State> state, double total, Context& context) {
  const Network& network = predictor.network();
  const RowInputs& inputs = predictor.inputs();
  const Predictor::Opinions& opinions = predictor.opinions();
  const double weight = opinions.weights.regression + opinions.weights.network;
  const std::vector<double> own = regression_effects(predictor, state, context);
  std::vector<bool> is_told(network.size());
  for (const VariableId id : told) is_told[id] = true;
  std::vector<double> effects(network.size());
  double told_share = 0;
  for (std::size_t input = 0; input < own.size(); ++input) {
    const VariableId id = inputs.variable_of(input);
    if (is_told[id]) {
      effects[id] += weight * own[input];
      told_share += predictor.regression()->inputs[input].share;
      continue;
    }
    std::vector<VariableId> neighbours = markov_blanket(network.dag(), id);
    std::erase_if(neighbours, [&](VariableId other) { return !is_told[other]; });
    for (const VariableId other : neighbours)
      effects[other] += weight * own[input] / static_cast<double>(neighbours.size());
  }
  const double rest = total - std::accumulate(effects.begin(), effects.end(), 0.0);
  for (std::size_t input = 0; input < own.size() && told_share > 0; ++input) {
    if (const VariableId id = inputs.variable_of(input); is_told[id])
      effects[id] += rest * predictor.regression()->inputs[input].share / told_share;
  }
  return effects;
}

}  // namespace

std::vector<double> regression_effects(Predictor& predictor, std::optional<State> state,
                                       Context& context) {
  const std::vector<double> slopes = slopes_by_output(predictor, state);
  const std::span<const double> credits = predictor.credits(context);
  std::vector<double> effects(credits.size() / slopes.size());
  for (std::size_t input = 0; input < effects.size(); ++input) {
    effects[input] =
        std::inner_product(slopes.begin(), slopes.end(), &credits[input * slopes.size()], 0.0);
  }
  return effects;
}

std::vector<Effect> explain(Predictor& predictor, const ObservedRow& row,
                            std::optional<State> state, Context& context, ShapleyEffort effort) {
  const Network& network = predictor.network();
  std::vector<VariableId> told = variables_in(row.evidence);
  std::erase(told, predictor.target());
  const std::optional<double> value = explained_value(predictor, row, state, context);
  std::vector<double> sizes;
  if (value && std::isfinite(*value) && can_use_credits(predictor, state)) {
    const double base = state ? log_odds_of(predictor.prior_probabilities(context), *state)
                              : predictor.prior_mean(context);
    sizes = credited_effects(predictor, told, state, *value - base, context);
  } else if (value) {
    sizes = shapley_effects(predictor, row, told, state, effort, context);
  }
  std::vector<Effect> effects;
  effects.reserve(told.size());
  for (const VariableId id : told) {
    effects.push_back({id, std::nullopt});
    if (value) effects.back().size = std::abs(sizes[id]) > least_effect ? sizes[id] : 0;
  }
  std::ranges::sort(effects, {}, [&](const Effect& effect) {
    return std::pair<double, const std::string&>(-std::abs(effect.size.value_or(0)),
                                                 network.variable(effect.variable).name);
  });
  return effects;
}

}  // namespace bayes
