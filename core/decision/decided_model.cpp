#include "decision/decided_model.hpp"

#include <algorithm>
#include <cmath>

#include "base/members.hpp"

namespace bayes {

DecisionUses all_set(const InfluenceDiagram& diagram) {
  DecisionUses uses;
  for (const VariableId id : diagram.decisions())
    uses.push_back(diagram.decision(id).has_history ? DecisionUse::set : DecisionUse::as_stored);
  return uses;
}

DecisionUses uses_in_query(const InfluenceDiagram& diagram, std::span<const VariableId> asked,
                           const Evidence& fixed, std::span<const VariableId> weighed) {
  std::vector<bool> matters(diagram.dag().size());
  for (const VariableId id : asked) matters[id] = true;
  for (const VariableId id : weighed) matters[id] = true;
  const auto is_fixed = [&](VariableId id) { return fixed.states[id] != unobserved; };
  // A decision may follow anything that came before it.
  bool is_remembered = false;
  const std::vector<VariableId>& order = diagram.topological_order();
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (diagram.is_decision(*node)) {
      matters[*node] = !is_fixed(*node) && (matters[*node] || is_remembered);
      is_remembered |= matters[*node] && diagram.decision(*node).remembers;
    } else if (!diagram.is_utility(*node) && is_fixed(*node)) {
      matters[*node] = true;
    }
    if (!matters[*node] && !(is_remembered && diagram.is_decision(*node))) continue;
    for (const VariableId parent : diagram.dag().parents(*node)) matters[parent] = true;
  }
  DecisionUses uses = all_set(diagram);
  for (std::size_t at = 0; at < uses.size(); ++at) {
    if (matters[diagram.decisions()[at]] && !diagram.utilities().empty())
      uses[at] = DecisionUse::policy;
  }
  return uses;
}

DecisionUses uses_in_row(const InfluenceDiagram& diagram, std::span<const VariableId> asked,
                         const Evidence& row) {
  DecisionUses uses = uses_in_query(diagram, asked, row, variables_in(row));
  for (std::size_t at = 0; at < uses.size(); ++at) {
    if (diagram.decision(diagram.decisions()[at]).has_history) uses[at] = DecisionUse::as_stored;
  }
  return uses;
}

Model decided_model(const InfluenceDiagram& diagram, const DecisionUses& uses,
                    std::span<const Policy> policies, Context& context) {
  const Model& model = diagram.model();
  const Reservation copy = context.reserve(
      static_cast<double>(model.network.bytes() + heap_bytes(model.regressions)), "the model");
  std::vector<Node> nodes;
  for (const Node& node : model.network.nodes()) {
    context.poll();
    nodes.push_back(node);
  }
  std::vector<bool> is_changed(nodes.size());
  for (std::size_t at = 0; at < uses.size(); ++at) {
    if (uses[at] == DecisionUse::as_stored) continue;
    const VariableId id = diagram.decisions()[at];
    is_changed[id] = true;
    nodes[id] = uniform_root(std::move(nodes[id].variable));
    if (uses[at] != DecisionUse::policy) continue;
    const Policy& policy = *std::ranges::find(policies, id, &Policy::decision);
    Deterministic function{policy.choices};
    // Only an intervention leads to a situation that the policy leaves out.
    const std::vector<bool>& choices = diagram.choices(id);
    std::ranges::replace(function.outcomes, unobserved,
                         static_cast<State>(std::ranges::find(choices, true) - choices.begin()));
    nodes[id].parents = policy.parents;
    nodes[id].distribution = std::move(function);
  }
  Model decided{Network(std::move(nodes)), model.provenance, model.regressions, model.rules};
  std::erase_if(decided.provenance.fixed_arcs, [&](Arc arc) { return is_changed[arc.child]; });
  std::erase_if(decided.regressions, [&](const Regression& regression) {
    return is_changed[model.network.names().require(regression.variable, "variable")];
  });
  return decided;
}

MeanAndDeviation utility_moments(const InfluenceDiagram& diagram, VariableId utility,
                                 Inference& inference, const Evidence& evidence, Context& context,
                                 const ExactOptions& options) {
  const Reservation memory = context.reserve(
      sizeof(double) * count_cases(diagram.network(), diagram.dag().parents(utility)), "a utility");
  const UtilityTable table = diagram.table(utility, evidence, context);
  const std::vector<double> chances = inference.joint(evidence, table.parents, context, options);
  double mean = 0;
  double variance = 0;
  for_each_step(chances.size(), context,
                [&](std::size_t cell) { mean += chances[cell] * table.values[cell]; });
  for_each_step(chances.size(), context, [&](std::size_t cell) {
    variance += chances[cell] * std::pow(table.values[cell] - mean, 2);
  });
  return {mean, std::sqrt(variance)};
}

}  // namespace bayes
