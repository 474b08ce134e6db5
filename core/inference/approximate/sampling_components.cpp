#include "inference/approximate/sampling_components.hpp"

#include <algorithm>

#include <boost/pending/disjoint_sets.hpp>

#include "graph/d_separation.hpp"
#include "inference/approximate/noisy_ranks.hpp"

namespace bayes {
namespace {

bool family_is_possible(const Network& network, VariableId id, std::span<const State> states) {
  const Node& node = network.node(id);
  const auto* gate = std::get_if<Noisy>(&node.distribution);
  if (gate == nullptr) return network.probability_at(id, states) > 0;
  std::vector<WideNumber> winner(gate->rank_of(states[id]) + 1);
  noisy_winner(
      *gate, [&](std::size_t parent) { return states[node.parents[parent]]; }, winner);
  return !winner.back().is_zero();
}

}  // namespace

SamplingComponent components_as_one(const Network& network, const LocalEvidence& evidence,
                                    std::span<const VariableId> targets) {
  std::vector<VariableId> wanted = evidence.variables();
  wanted.insert(wanted.end(), targets.begin(), targets.end());
  const std::vector<bool> relevant = ancestors(network.dag(), wanted);
  std::vector<bool> is_target(network.size());
  for (const VariableId id : targets) is_target[id] = true;

  SamplingComponent whole;
  for (const VariableId id : network.topological_order()) {
    if (!relevant[id]) continue;
    whole.families.push_back(id);
    if (evidence.observed(id)) continue;
    whole.variables.push_back(id);
    if (is_target[id]) whole.targets.push_back(id);
  }
  return whole;
}

std::vector<SamplingComponent> independent_components(const Network& network,
                                                      const LocalEvidence& evidence,
                                                      std::span<const VariableId> targets,
                                                      Context& context) {
  const SamplingComponent whole = components_as_one(network, evidence, targets);
  boost::disjoint_sets_with_storage<> linked(network.size());
  for (const VariableId id : whole.families) {
    for (const VariableId parent : network.parents(id)) {
      if (!evidence.observed(parent)) linked.union_set(id, parent);
    }
  }

  constexpr int no_component = -1;
  std::vector<int> numbers(network.size(), no_component);
  const auto number_of = [&](VariableId id) -> int& { return numbers[linked.find_set(id)]; };
  std::vector<SamplingComponent> components;
  for (const VariableId id : whole.variables) {
    if (number_of(id) == no_component) {
      number_of(id) = static_cast<int>(components.size());
      components.emplace_back();
    }
    components[number_of(id)].variables.push_back(id);
  }
  for (const VariableId id : whole.targets) components[number_of(id)].targets.push_back(id);
  for (const VariableId id : whole.families) {
    context.poll();
    if (number_of(id) != no_component) {
      components[number_of(id)].families.push_back(id);
    } else if (!family_is_possible(network, id, evidence.states())) {
      throw contradiction_at(network.variable(id));
    }
  }
  return components;
}

}  // namespace bayes
