#include "conditional/state_reordering.hpp"

namespace bayes {

std::vector<State> inverse_order(const std::vector<State>& order) {
  std::vector<State> positions(order.size());
  for (State state = 0; state < std::ssize(order); ++state) positions[order[state]] = state;
  return positions;
}

FamilyShape StateReordering::shape() const {
  FamilyShape family{.states = static_cast<int>(child.size())};
  for (const auto* order : parents) family.parent_states.push_back(static_cast<int>(order->size()));
  return family;
}

std::vector<std::size_t> StateReordering::configurations() {
  const FamilyShape family = shape();
  memory = context.reserve(2 * sizeof(double) * family.configurations(), "reordering states");
  std::vector<std::size_t> order;
  order.reserve(static_cast<std::size_t>(family.configurations()));
  std::vector<State> states(parents.size());
  std::vector<State> old_states(states.size());
  do {
    context.poll();
    for (std::size_t at = 0; at < states.size(); ++at) old_states[at] = (*parents[at])[states[at]];
    order.push_back(family.configuration_of(old_states));
  } while (family.advance(states));
  return order;
}

}  // namespace bayes
