#include "predict/row_scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/d_separation.hpp"
#include "schema/state_values.hpp"

namespace bayes {
namespace {

/// The variables whose value may change the target's posterior: the blankets of the unobserved ones
/// that an open path joins to it.
std::vector<bool> may_affect(const Dag& dag, const Evidence& row, VariableId target) {
  std::vector<bool> affects(dag.size(), !row.likelihoods.empty());
  if (!row.likelihoods.empty()) return affects;
  std::vector<VariableId> given = variables_in(row);
  std::erase(given, target);
  const std::vector<bool> joined = d_connected(dag, std::span(&target, 1), given);
  for (VariableId id = 0; id < dag.size(); ++id) {
    if (!joined[id]) continue;
    for (const VariableId neighbour : markov_blanket(dag, id)) affects[neighbour] = true;
  }
  return affects;
}

/// Sums the other states, since one minus a probability near 1 has no digits left.
double log_odds_of(std::span<const double> probabilities, State state) {
  const auto chosen = probabilities.begin() + state;
  const double others = std::accumulate(probabilities.begin(), chosen,
                                        std::accumulate(chosen + 1, probabilities.end(), 0.0));
  return std::log(*chosen) - std::log(others);
}

/// ln p(a new number | its neighbour's state). After n rows the next is new with a chance of about
/// 1 / (n + 1), and is taken to lie d steps from its neighbour with a density of (1 + d)^-2.
double log_share_of_near_value(const ObservedRow::NearValue& value, double training_rows) {
  return -std::log1p(training_rows) - 2 * std::log1p(value.steps);
}

double probability_of_value(const Variable& variable, VariableId id, const ObservedRow& row,
                            std::span<const double> probabilities, double training_rows) {
  if (const State state = row.evidence.states[id]; state != unobserved) {
    const auto near = std::ranges::find(row.near, id, &ObservedRow::NearValue::variable);
    return probabilities[state] *
           std::exp(near != row.near.end()
                        ? log_share_of_near_value(*near, training_rows)
                        : log_rarity_in_state(variable, state, row.evidence.number_of(id)));
  }
  const auto soft = std::ranges::find(row.evidence.likelihoods, id, &Likelihood::variable);
  if (soft == row.evidence.likelihoods.end()) {
    return std::exp(log_unseen_probability(variable, probabilities, training_rows));
  }
  return std::inner_product(probabilities.begin(), probabilities.end(), soft->weights.begin(), 0.0);
}

}  // namespace

double log_likelihood(Inference& inference, const ObservedRow& row, double training_rows,
                      Context& context) {
  const Network& network = inference.network();
  double sum = inference.row_log_probability(row.evidence, context);
  if (std::isinf(sum)) return sum;
  for (VariableId id = 0; id < network.size(); ++id) {
    const State state = row.evidence.states[id];
    if (state != unobserved)
      sum += log_share_of_state(network.variable(id), state, row.evidence.number_of(id));
  }
  for (const auto& value : row.near) sum += log_share_of_near_value(value, training_rows);
  if (row.unseen.empty() ||
      !inference.solve_marginals(row.evidence, row.unseen, ExactOptions{}, context)) {
    return sum;
  }
  for (std::size_t index = 0; index < row.unseen.size(); ++index) {
    sum += log_unseen_probability(network.variable(row.unseen[index]), inference.marginal(index),
                                  training_rows);
  }
  return sum;
}

std::vector<Effect> explain(Inference& inference, const Evidence& row, VariableId target,
                            State state, Context& context) {
  const Network& network = inference.network();
  std::vector<double> probabilities(network.states(target));
  const auto log_odds_given = [&](const Evidence& evidence) -> std::optional<double> {
    context.poll();
    if (!inference.posterior(evidence, target, probabilities, ExactOptions{}, context)) return {};
    return log_odds_of(probabilities, state);
  };
  const std::optional<double> with_all = log_odds_given(row);
  const std::vector<bool> affects = may_affect(network.dag(), row, target);
  std::vector<Effect> effects;
  for (const VariableId id : variables_in(row)) {
    if (id == target) continue;
    const auto lacking = with_all && affects[id] ? log_odds_given(without(row, id)) : with_all;
    Effect effect{id, std::nullopt};
    if (with_all && lacking) {
      // Certainty both with and without the value gives NaN. That counts as no effect, as does a
      // difference within rounding.
      const double difference = *with_all - *lacking;
      effect.log_odds = std::abs(difference) > 1e-13 ? difference : 0;
    }
    effects.push_back(effect);
  }
  std::ranges::sort(effects, {}, [&](const Effect& effect) {
    return std::pair<double, const std::string&>(-std::abs(effect.log_odds.value_or(0)),
                                                 network.variable(effect.variable).name);
  });
  return effects;
}

std::vector<Surprise> surprises(Inference& inference, const ObservedRow& row, double training_rows,
                                Context& context) {
  const Network& network = inference.network();
  std::vector<VariableId> variables = variables_in(row.evidence);
  variables.insert(variables.end(), row.unseen.begin(), row.unseen.end());
  std::vector<Surprise> ranked;
  std::vector<double> probabilities;
  for (const VariableId id : variables) {
    context.poll();
    const Variable& variable = network.variable(id);
    probabilities.resize(variable.size());
    Surprise surprise{id, std::nullopt};
    if (inference.posterior(row.evidence, id, probabilities, ExactOptions{}, context)) {
      surprise.probability = probability_of_value(variable, id, row, probabilities, training_rows);
      surprise.expected = likeliest_ordinary_state(variable, probabilities);
    }
    ranked.push_back(surprise);
  }
  std::ranges::sort(ranked, {}, [&](const Surprise& surprise) {
    return std::pair<double, const std::string&>(surprise.probability.value_or(HUGE_VAL),
                                                 network.variable(surprise.variable).name);
  });
  return ranked;
}

}  // namespace bayes
