#include "conditional/noisy.hpp"

namespace bayes {

void Noisy::validate(const DistributionCheck& check) const {
  const FamilyShape& shape = check.shape;
  std::vector<State> ranked = dominance;
  std::ranges::sort(ranked);
  check.require(ranked == unchanged_order<State>(shape.states),
                "must rank each of its states once");
  check.require(shape.states == 2 || gate == Gate::noisy_max || gate == Gate::noisy_min,
                "is a noisy OR or AND, which needs exactly two states");
  check.require(effects.size() == shape.parent_states.size(), "needs effects for each parent");
  for (std::size_t parent = 0; parent < effects.size(); ++parent) {
    check.require_cpt_rows(effects[parent], shape.parent_states[parent]);
  }
  check.require_cpt_rows(leak, 1);
}

void Noisy::write_cpt_row(const FamilyShape& shape, ParentStates parents,
                          std::span<double> cpt_row) const {
  std::ranges::copy(leak, cpt_row.begin());
  const ByRank<double> winner{cpt_row.data(), dominance.data()};
  for (std::size_t parent = 0; parent < parents.size(); ++parent) {
    admit_proposal(ranked_effect(parent, parents[parent]), winner, shape.states);
  }
}

/// The leak's, since that is all there is when no parent acts.
double Noisy::least_probability() const {
  return std::ranges::min(leak);
}

double Noisy::free_parameters(const FamilyShape& shape) const {
  // One state of each parent is the neutral one, and adds nothing to the leak.
  return static_cast<double>(layout(shape).cpt_rows - effects.size()) * (shape.states - 1);
}

ParameterLayout Noisy::layout(const FamilyShape& shape) const {
  std::size_t cells = leak.size();
  for (const std::vector<double>& effect : effects) cells += effect.size();
  return {cells, cells / shape.states};
}

std::vector<std::vector<double>*> Noisy::parameter_blocks() {
  std::vector<std::vector<double>*> blocks;
  for (std::vector<double>& effect : effects) blocks.push_back(&effect);
  blocks.push_back(&leak);
  return blocks;
}

std::optional<std::size_t> Noisy::stored_cpt_row(const FamilyShape& /*shape*/,
                                                 ParentStates /*parents*/) const {
  return std::nullopt;
}

void Noisy::for_each_stored_cpt_row(const FamilyShape& shape, Context& context,
                                    const CptRowVisitor& visit) const {
  std::size_t index = 0;
  for (std::size_t parent = 0; parent < effects.size(); ++parent) {
    for (State state = 0; state < shape.parent_states[parent]; ++state) {
      context.poll();
      const StoredCptRow::Condition given{parent, state};
      visit({index++, "effect", {&given, 1}});
    }
  }
  visit({index, "leak", {}});
}

ParameterOrder Noisy::reorder_states(StateReordering& reordering) {
  std::vector<std::size_t> order;
  for (std::size_t parent = 0; parent < effects.size(); ++parent) {
    reordering.move_cpt_rows(effects[parent], *reordering.parents[parent]);
    const std::size_t first = order.size();
    for (const State state : *reordering.parents[parent]) order.push_back(first + state);
  }
  order.push_back(order.size());
  leak = gathered(leak, reordering.child);
  dominance = gathered(inverse_order(reordering.child), dominance);
  return {std::move(order)};
}

}  // namespace bayes
