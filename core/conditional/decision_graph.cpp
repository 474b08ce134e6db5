#include "conditional/decision_graph.hpp"

#include <algorithm>

#include "conditional/decision_paths.hpp"

namespace bayes {

void DecisionGraph::validate(const DistributionCheck& check) const {
  const FamilyShape& shape = check.shape;
  const auto count = std::ssize(leaves) / shape.states;
  check.require(splits.empty() ? count == 1 : count > 0, "has the wrong number of leaves");
  check.require_cpt_rows(leaves, static_cast<double>(count));
  for (int index = 0; index < std::ssize(splits); ++index) {
    const Split& split = splits[index];
    check.require(split.parent >= 0 && split.parent < std::ssize(shape.parent_states),
                  "splits on a variable that is not its parent");
    check.require(std::ssize(split.branches) == shape.parent_states[split.parent],
                  "needs one branch for each state of a split's variable");
    for (const int next : split.branches) {
      check.require(next < 0 ? ~next < count : next > index && next < std::ssize(splits),
                    "has a branch that leads backwards or nowhere");
    }
  }
}

void DecisionGraph::write_cpt_row(const FamilyShape& shape, ParentStates parents,
                                  std::span<double> cpt_row) const {
  std::copy_n(&leaves[leaf_of(parents) * cpt_row.size()], shape.states, cpt_row.begin());
}

double DecisionGraph::least_probability() const {
  return std::ranges::min(leaves);
}

double DecisionGraph::free_parameters(const FamilyShape& shape) const {
  return static_cast<double>(layout(shape).cpt_rows) * (shape.states - 1);
}

ParameterLayout DecisionGraph::layout(const FamilyShape& shape) const {
  return {leaves.size(), leaves.size() / shape.states};
}

std::vector<std::vector<double>*> DecisionGraph::parameter_blocks() {
  return {&leaves};
}

std::optional<std::size_t> DecisionGraph::stored_cpt_row(const FamilyShape& /*shape*/,
                                                         ParentStates parents) const {
  return leaf_of(parents);
}

/// Each leaf that can be reached, with the first of the paths that lead to it.
void DecisionGraph::for_each_stored_cpt_row(const FamilyShape& shape, Context& context,
                                            const CptRowVisitor& visit) const {
  if (splits.empty()) return visit({0, "leaf", {}});
  Reservation memory(context.memory());
  const auto tests =
      splits_without_repeated_tests(*this, shape.parent_states.size(), memory, context);
  struct Arrival {
    int split;
    State state;
  };
  std::vector<std::optional<Arrival>> at_split(tests.size());
  std::vector<std::optional<Arrival>> at_leaf(layout(shape).cpt_rows);
  for (int split = 0; split < std::ssize(tests); ++split) {
    context.poll();
    for (State state = 0; state < std::ssize(tests[split].branches); ++state) {
      const int next = tests[split].branches[state];
      std::optional<Arrival>& arrival = next < 0 ? at_leaf[~next] : at_split[next];
      if (!arrival) arrival = {split, state};
    }
  }
  for (std::size_t leaf = 0; leaf < at_leaf.size(); ++leaf) {
    context.poll();
    std::vector<StoredCptRow::Condition> given;
    for (auto step = at_leaf[leaf]; step; step = at_split[step->split]) {
      given.push_back({static_cast<std::size_t>(tests[step->split].parent), step->state});
    }
    if (at_leaf[leaf]) visit({leaf, "leaf", given});
  }
}

ParameterOrder DecisionGraph::reorder_states(StateReordering& reordering) {
  for (Split& split : splits) {
    reordering.context.poll();
    split.branches = gathered(split.branches, *reordering.parents[split.parent]);
  }
  ParameterOrder order{unchanged_order<std::size_t>(leaves.size() / reordering.child.size())};
  reordering.move_cpt_rows(leaves, order.cpt_rows);
  return order;
}

}  // namespace bayes
