#include "inference/approximate/gibbs_state.hpp"

#include <algorithm>

#include "inference/approximate/batch_cpt_rows.hpp"

namespace bayes {
namespace {

/// Whether `GibbsState::probability` looks the kind up by its parents' configuration.
bool numbers_configurations(const Distribution& distribution) {
  return dispatch(
      distribution, [](const Table&) { return true; }, [](const Deterministic&) { return true; },
      [](const SparseTable&) { return true; }, [](const DiscreteKind auto&) { return false; });
}

}  // namespace

GibbsState::GibbsState(const Network& network, const LocalEvidence& evidence,
                       std::span<const SamplingComponent> components, Context& context)
    : network_(network),
      evidence_(evidence),
      context_(context),
      memory_(context.memory()),
      states_(evidence.states()),
      links_(network.size()),
      configurations_(network.size()),
      tournaments_(network.size()) {
  for (const SamplingComponent& component : components) {
    for (const VariableId id : component.families) add_family(id);
  }
}

void GibbsState::add_family(VariableId id) {
  context_.poll();
  const Node& node = network_.node(id);
  const bool noisy = std::holds_alternative<Noisy>(node.distribution);
  const std::size_t numbers = noisy ? 2 * (node.parents.size() + 1) * network_.states(id) : 0;
  memory_.resize(
      memory_.bytes() + numbers * sizeof(WideNumber) + node.parents.size() * sizeof(Link),
      "a Gibbs chain");
  tournaments_[id].resize(numbers);
  std::ptrdiff_t stride = numbers_configurations(node.distribution) ? 1 : 0;
  for (std::size_t position = node.parents.size(); position-- > 0;) {
    links_[node.parents[position]].push_back({id, position, stride});
    stride *= network_.states(node.parents[position]);
  }
}

void GibbsState::load(const SamplingComponent& component, std::span<const State> states) {
  for (std::size_t index = 0; index < states.size(); ++index)
    states_[component.variables[index]] = states[index];
  for (const VariableId id : component.families) {
    context_.poll();
    const Node& node = network_.node(id);
    if (const auto* gate = std::get_if<Noisy>(&node.distribution)) {
      const std::size_t entrants = node.parents.size() + 1;
      for (std::size_t position = 0; position < node.parents.size(); ++position) {
        copy_ranks(gate->ranked_effect(position, states_[node.parents[position]]),
                   match(id, entrants + position));
      }
      copy_ranks(gate->ranked_leak(), match(id, 2 * entrants - 1));
      for (std::size_t index = entrants - 1; index > 0; --index) replay_match(id, index);
    } else if (numbers_configurations(node.distribution)) {
      configurations_[id] = 0;
      for (const VariableId parent : node.parents) {
        configurations_[id] = configurations_[id] * network_.states(parent) + states_[parent];
      }
    }
  }
}

void GibbsState::set(VariableId id, State state) {
  const int step = state - states_[id];
  if (step == 0) return;
  states_[id] = state;
  for (const auto& [child, position, stride] : links_[id]) {
    configurations_[child] += step * stride;
    if (const auto* gate = std::get_if<Noisy>(&network_.node(child).distribution)) {
      std::size_t index = gate->effects.size() + 1 + position;
      copy_ranks(gate->ranked_effect(position, state), match(child, index));
      for (index /= 2; index > 0; index /= 2) replay_match(child, index);
    }
  }
}

std::vector<State> GibbsState::states_of(const SamplingComponent& component) const {
  std::vector<State> states(component.variables.size());
  std::ranges::transform(component.variables, states.begin(),
                         [&](VariableId id) { return states_[id]; });
  return states;
}

std::span<const double> GibbsState::conditional(VariableId id) {
  const State current = states_[id];
  const int states = network_.states(id);
  support_.resize(states);
  for (State state = 0; state < states; ++state) {
    context_.poll();
    states_[id] = state;
    support_[state] = probability(id) * evidence_.weight(id, state);
  }
  states_[id] = current;
  // The current state comes last, so that the assignment ends as it began.
  for (int step = 1; step <= states; ++step) {
    const State state = current + step - (current + step < states ? 0 : states);
    if (support_[state].is_zero() && state != current) continue;
    context_.poll();
    set(id, state);
    for (const Link& link : links_[id]) support_[state] *= probability(link.child);
  }
  normalize(support_);
  conditional_.resize(states);
  std::ranges::transform(support_, conditional_.begin(), &WideNumber::to_double);
  return conditional_;
}

double GibbsState::log_probability(const SamplingComponent& component) const {
  WideNumber product = 1;
  for (const VariableId id : component.families)
    product *= probability(id) * evidence_.weight(id, states_[id]);
  return product.log();
}

WideNumber GibbsState::probability(VariableId id) const {
  const Node& node = network_.node(id);
  const std::size_t states = network_.states(id);
  const State state = states_[id];
  return dispatch(
      node.distribution,
      [&](const Table& table) -> WideNumber {
        return table.probabilities[configurations_[id] * states + state];
      },
      [&](const Deterministic& function) -> WideNumber {
        return function.outcomes[configurations_[id]] == state ? 1 : 0;
      },
      [&](const SparseTable& table) -> WideNumber {
        return sparse_probability(table, configurations_[id], state);
      },
      [&](const DecisionGraph& graph) -> WideNumber {
        const int leaf = graph.leaf_of([&](int parent) { return states_[node.parents[parent]]; });
        return graph.leaves[leaf * states + state];
      },
      [&](const Noisy& gate) { return tournaments_[id][states + gate.rank_of(state)]; },
      [&](const DiscreteKind auto& /*any*/) -> WideNumber {
        return network_.probability_at(id, states_);
      });
}

std::span<WideNumber> GibbsState::match(VariableId id, std::size_t index) {
  const std::size_t ranks = network_.states(id);
  return std::span(tournaments_[id]).subspan(index * ranks, ranks);
}

void GibbsState::replay_match(VariableId id, std::size_t index) {
  copy_ranks(match(id, 2 * index), match(id, index));
  admit_proposal(match(id, 2 * index + 1), match(id, index), network_.states(id));
}

}  // namespace bayes
