#include "analysis/parameter_rows.hpp"

#include <optional>

#include "inference/read_once.hpp"

namespace bayes {
namespace {

using Conditions = std::vector<ParameterRow::Condition>;
using RowVisitor = std::function<void(const ParameterRow&)>;

void visit_table_rows(const Node& node, const FamilyShape& shape, const RowVisitor& visit) {
  std::vector<State> states(node.parents.size());
  Conditions given(states.size());
  std::size_t index = 0;
  do {
    for (std::size_t parent = 0; parent < states.size(); ++parent)
      given[parent] = {node.parents[parent], states[parent]};
    visit({index++, "table", given});
  } while (shape.advance(states));
}

void visit_noisy_rows(const Node& node, const FamilyShape& shape, const RowVisitor& visit) {
  std::size_t index = 0;
  for (std::size_t parent = 0; parent < node.parents.size(); ++parent) {
    for (State state = 0; state < shape.parent_states[parent]; ++state) {
      visit({index++, "effect", Conditions{{node.parents[parent], state}}});
    }
  }
  visit({index, "leak", {}});
}

void visit_leaves(const Node& node, const DecisionGraph& graph, Context& context,
                  const RowVisitor& visit) {
  if (graph.splits.empty()) return visit({0, "leaf", {}});
  Reservation memory(context.memory());
  const auto splits = read_once_splits(graph, node.parents.size(), memory, context);
  struct Arrival {
    int split;
    State state;
  };
  std::vector<std::optional<Arrival>> at_split(splits.size());
  std::vector<std::optional<Arrival>> at_leaf(graph.leaves.size() / node.variable.size());
  for (int split = 0; split < std::ssize(splits); ++split) {
    context.poll();
    for (State state = 0; state < std::ssize(splits[split].branches); ++state) {
      const int next = splits[split].branches[state];
      std::optional<Arrival>& arrival = next < 0 ? at_leaf[~next] : at_split[next];
      if (!arrival) arrival = {split, state};
    }
  }
  for (std::size_t leaf = 0; leaf < at_leaf.size(); ++leaf) {
    Conditions given;
    for (auto step = at_leaf[leaf]; step; step = at_split[step->split]) {
      given.push_back({node.parents[splits[step->split].parent], step->state});
    }
    if (at_leaf[leaf]) visit({leaf, "leaf", given});
  }
}

}  // namespace

void for_each_parameter_row(const Network& network, VariableId id, Context& context,
                            const RowVisitor& visit) {
  const Node& node = network.node(id);
  const RowVisitor polling = [&](const ParameterRow& row) {
    context.poll();
    visit(row);
  };
  if (std::holds_alternative<Table>(node.distribution)) {
    visit_table_rows(node, network.shape(id), polling);
  } else if (std::holds_alternative<Noisy>(node.distribution)) {
    visit_noisy_rows(node, network.shape(id), polling);
  } else if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
    visit_leaves(node, *graph, context, polling);
  }
}

}  // namespace bayes
