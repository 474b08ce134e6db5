#include "support/random_network.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

namespace bayes::testing {
namespace {

std::vector<double> random_rows(double rows, int states, const NetworkRecipe& recipe,
                                Random& random) {
  std::vector<double> cells(static_cast<std::size_t>(rows) * states);
  for (std::size_t start = 0; start < cells.size(); start += states) {
    const auto row = std::span(cells).subspan(start, states);
    const int never_zero = random.below(states);
    for (int state = 0; state < states; ++state) {
      const bool zero = state != never_zero && random.uniform() < recipe.zeros;
      row[state] = zero ? 0 : std::pow(0.01 + random.uniform(), recipe.sharpness);
    }
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& cell : row) cell /= sum;
  }
  return cells;
}

Noisy random_noisy(const FamilyShape& shape, const NetworkRecipe& recipe, Random& random) {
  Noisy noisy{.gate = Gate::noisy_max, .dominance = std::vector<State>(shape.states)};
  std::iota(noisy.dominance.begin(), noisy.dominance.end(), 0);
  random.shuffle(noisy.dominance);
  for (const int states : shape.parent_states) {
    auto& effect = noisy.effects.emplace_back(random_rows(states, shape.states, recipe, random));
    if (random.uniform() < 0.25) continue;  // A parent without a neutral state.
    const auto neutral = std::span(effect).subspan(
        static_cast<std::size_t>(random.below(states)) * shape.states, shape.states);
    std::ranges::fill(neutral, 0);
    neutral[noisy.dominance.front()] = 1;
  }
  noisy.leak = random_rows(1, shape.states, recipe, random);
  return noisy;
}

/// One split per parent; the first branch leads on, the others to shared splits and leaves.
DecisionGraph random_diagram(const FamilyShape& shape, const NetworkRecipe& recipe,
                             Random& random) {
  const int splits = static_cast<int>(shape.parent_states.size());
  DecisionGraph graph;
  int leaves = splits == 0 ? 1 : 0;
  for (int parent = 0; parent < splits; ++parent) {
    auto& branches = graph.splits.emplace_back(DecisionGraph::Split{parent, {}}).branches;
    const int later = splits - parent - 1;
    for (int state = 0; state < shape.parent_states[parent]; ++state) {
      if (later > 0 && (state == 0 || random.uniform() < 0.3)) {
        branches.push_back(parent + 1 + (state == 0 ? 0 : random.below(later)));
      } else {
        branches.push_back(leaves > 0 && random.uniform() < 0.3 ? ~random.below(leaves)
                                                                : ~leaves++);
      }
    }
  }
  graph.leaves = random_rows(leaves, shape.states, recipe, random);
  return graph;
}

/// Lists some of the configurations, each with any number of its cells.
SparseTable random_sparse(const FamilyShape& shape, const NetworkRecipe& recipe, Random& random) {
  SparseTable table{.fallback = random_rows(1, shape.states, recipe, random)};
  for (int configuration = 0; configuration < shape.configurations(); ++configuration) {
    if (random.uniform() < 0.25) continue;
    for (State state = 0; state < shape.states; ++state) {
      if (random.uniform() < 0.45) table.states.push_back(state);
    }
    const auto cells = static_cast<int>(table.states.size() - table.own.size());
    const std::vector<double> shares = random_rows(1, cells + 1, recipe, random);
    table.configurations.push_back(configuration);
    table.starts.push_back(static_cast<std::uint32_t>(table.states.size()));
    table.own.insert(table.own.end(), shares.begin(), shares.end() - 1);
    table.spare.push_back(shares.back());
  }
  return table;
}

Distribution random_distribution(const FamilyShape& shape, const NetworkRecipe& recipe,
                                 Random& random) {
  if (recipe.sparse > 0 && random.uniform() < recipe.sparse) {
    return random_sparse(shape, recipe, random);
  }
  switch (recipe.compact ? random.below(5) : 0) {
    case 1:
    case 2:
      return random_noisy(shape, recipe, random);
    case 3:
      return random_diagram(shape, recipe, random);
    case 4: {
      Deterministic function{std::vector<State>(static_cast<std::size_t>(shape.configurations()))};
      for (State& outcome : function.outcomes) outcome = random.below(shape.states);
      return function;
    }
    default:
      return Table{random_rows(shape.configurations(), shape.states, recipe, random)};
  }
}

}  // namespace

Network random_network(const NetworkRecipe& recipe, Random& random) {
  std::vector<VariableId> order(recipe.variables);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  std::vector<Node> nodes(recipe.variables);
  for (int position = 0; position < recipe.variables; ++position) {
    Node& node = nodes[order[position]];
    node.variable.name = 'v' + std::to_string(order[position]);
    FamilyShape shape{{},
                      recipe.min_states + random.below(recipe.max_states - recipe.min_states + 1)};
    for (State state = 0; state < shape.states; ++state) {
      node.variable.domain.states.push_back('s' + std::to_string(state));
    }
    std::vector<VariableId> earlier(order.begin(), order.begin() + position);
    random.shuffle(earlier);
    for (const VariableId parent : earlier) {
      if (std::ssize(node.parents) == recipe.max_parents) break;
      if (random.uniform() >= recipe.arc_probability) continue;
      node.parents.push_back(parent);
      shape.parent_states.push_back(nodes[parent].variable.size());
    }
    node.distribution = random_distribution(shape, recipe, random);
  }
  return Network(std::move(nodes));
}

Evidence random_evidence(const Network& network, double share, Random& random) {
  Evidence evidence(network.size());
  for (VariableId id = 0; id < network.size(); ++id) {
    if (random.uniform() >= share) continue;
    if (random.below(3) > 0) {
      evidence.states[id] = random.below(network.states(id));
      continue;
    }
    const bool is_set = random.below(2) == 0;
    std::vector<double> weights(network.states(id));
    for (double& weight : weights) weight = is_set ? random.below(2) : random.uniform();
    weights[random.below(weights.size())] = 1;
    evidence.likelihoods.push_back({id, std::move(weights)});
  }
  return evidence;
}

Dataset sample_rows(const Network& network, std::size_t rows, double null_share, Random& random,
                    Context& context) {
  std::vector<int> states(network.size());
  for (VariableId id = 0; id < network.size(); ++id) states[id] = network.states(id);
  Dataset data = make_dataset(states, rows, false, context);
  std::vector<State> assignment(network.size());
  std::vector<double> distribution;
  for (std::size_t row = 0; row < rows; ++row) {
    for (const VariableId id : network.topological_order()) {
      distribution.resize(states[id]);
      network.cpt_row_at(id, assignment, distribution);
      assignment[id] = random.choose(distribution);
      if (random.uniform() >= null_share) data.columns[id].set(row, assignment[id]);
    }
  }
  return data;
}

void enumerate(const Network& network, const Evidence& evidence,
               const std::function<void(std::span<const State>, double)>& visit) {
  std::vector<State> assignment = evidence.states;
  std::vector<VariableId> free;
  FamilyShape space;
  for (VariableId id = 0; id < network.size(); ++id) {
    if (assignment[id] != unobserved) continue;
    free.push_back(id);
    space.parent_states.push_back(network.states(id));
  }
  std::vector<State> odometer(free.size());
  do {
    for (std::size_t index = 0; index < free.size(); ++index) {
      assignment[free[index]] = odometer[index];
    }
    double probability = 1;
    for (VariableId id = 0; id < network.size(); ++id) {
      probability *= network.probability_at(id, assignment);
    }
    for (const auto& [id, weights] : evidence.likelihoods) probability *= weights[assignment[id]];
    visit(assignment, probability);
  } while (space.advance(odometer));
}

BruteForce brute_force(const Network& network, const Evidence& evidence) {
  BruteForce result;
  for (VariableId id = 0; id < network.size(); ++id) {
    result.marginals.emplace_back(network.states(id));
  }
  enumerate(network, evidence, [&](std::span<const State> assignment, double probability) {
    result.evidence_probability += probability;
    for (VariableId id = 0; id < network.size(); ++id) {
      result.marginals[id][assignment[id]] += probability;
    }
  });
  for (auto& marginal : result.marginals) {
    for (double& probability : marginal) probability /= result.evidence_probability;
  }
  return result;
}

}  // namespace bayes::testing
