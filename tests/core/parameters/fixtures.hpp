#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "parameters/fit.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {

inline Variable category(const std::string& name, int states) {
  Variable variable{name, {}};
  for (int state = 0; state < states; ++state)
    variable.domain.states.push_back(std::to_string(state));
  return variable;
}

inline Dag graph_of(int size, const std::vector<Arc>& arcs) {
  Dag dag(size);
  for (const Arc& arc : arcs) dag.add_arc(arc.parent, arc.child);
  return dag;
}

struct WeightedRow {
  std::vector<State> states;
  double weight = 1;
};

inline Dataset dataset_of(const std::vector<int>& states, const std::vector<WeightedRow>& rows,
                          Context& context) {
  Dataset data = make_dataset(states, rows.size(), true, context);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (VariableId id = 0; id < data.size(); ++id) data.columns[id].set(row, rows[row].states[id]);
    data.weights[row] = rows[row].weight;
  }
  return data;
}

inline FittedNetwork refit(const Network& truth, const Dataset& data,
                           const ParameterOptions& options, Context& context) {
  return fit_parameters(variables_of(truth), truth.dag(), data, options, context);
}

inline std::vector<double> table_in(const Network& network, VariableId id) {
  return expand(network.node(id).distribution, network.shape(id)).probabilities;
}

inline double reported(const FittedNetwork& fitted, const std::string& key) {
  return std::get<double>(fitted.report.at(key));
}

/// KL(truth || fitted) in nats, by enumeration.
inline double divergence(const Network& truth, const Network& fitted) {
  double sum = 0;
  enumerate(truth, Evidence(truth.size()), [&](std::span<const State> states, double chance) {
    if (chance == 0) return;
    sum += chance * std::log(chance);
    for (VariableId id = 0; id < truth.size(); ++id) {
      sum -= chance * std::log(fitted.probability_at(id, states));
    }
  });
  return sum;
}

}  // namespace bayes::testing
