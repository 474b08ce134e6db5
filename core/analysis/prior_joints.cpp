#include "analysis/prior_joints.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "graph/d_separation.hpp"
#include "graph/triangulation.hpp"
#include "model/sparse_links.hpp"

namespace bayes {
namespace {

constexpr double max_expanded_family_cells = 1 << 20;
/// Past this, queries that each prune the network are faster than one propagation.
constexpr double max_shared_propagation_cells = 3e7;
/// Planning a query takes about as long, per variable, as this many cells.
constexpr double planning_cells = 1000;

}  // namespace

std::vector<VariableId> family_of(const Network& network, VariableId id) {
  std::vector<VariableId> family = network.parents(id);
  family.push_back(id);
  return family;
}

bool has_small_family(const Network& network, VariableId id) {
  return std::holds_alternative<Table>(network.node(id).distribution) ||
         network.shape(id).cells() <= max_expanded_family_cells;
}

PriorJoints::PriorJoints(const Network& network, Inference& inference,
                         std::optional<double> cell_budget, Context& context)
    : network_(network),
      inference_(inference),
      cell_budget_(cell_budget),
      context_(context),
      links_(sparse_links(network)),
      families_(network.size()) {
  std::vector<int> states;
  // Likelihoods of 1 on the leaves change nothing, but keep every node from being dropped as
  // barren.
  Evidence vacuous(network.size());
  for (VariableId id = 0; id < network.size(); ++id) {
    states.push_back(network.states(id));
    if (network.children(id).empty())
      vacuous.likelihoods.push_back({id, std::vector(states[id], 1.0)});
  }
  const double cells = junction_tree_cells(network.dag(), states, context, links_);
  if (cells > max_shared_propagation_cells) return;
  if (64 * cells > static_cast<double>(context.memory().available(64 * cells))) return;
  cell_budget_.reset();
  memory_ = context.reserve(static_cast<double>(network.bytes()), "the marginals of families");
  families_ = inference.exact(context).family_marginals(vacuous, context);
  for (VariableId id = 0; id < network.size(); ++id) {
    if (!std::holds_alternative<Table>(network.node(id).distribution)) families_[id].clear();
  }
}

std::optional<PriorJoint> PriorJoints::of(std::span<const VariableId> variables) {
  for (const VariableId id : variables) {
    const auto in_family = [&](VariableId other) {
      return other == id || network_.dag().has_arc(other, id);
    };
    if (!families_[id].empty() && std::ranges::all_of(variables, in_family)) {
      return sum_family(id, variables);
    }
  }
  if (!afford(variables)) return std::nullopt;
  try {
    PriorJoint joint{.probabilities =
                         inference_.joint(Evidence(network_.size()), variables, context_)};
    joint.memory = context_.reserve(8.0 * joint.probabilities.size(), "a joint distribution");
    return joint;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit_exceeded) throw;
    return std::nullopt;
  }
}

bool PriorJoints::afford(std::span<const VariableId> variables) {
  if (!cell_budget_) return true;
  const std::vector<bool> relevant = ancestors(network_.dag(), variables);
  std::vector<VariableId> ids(network_.size());
  std::vector<int> states;
  Dag dag(static_cast<int>(std::ranges::count(relevant, true)));
  for (const VariableId id : network_.topological_order()) {
    if (!relevant[id]) continue;
    ids[id] = static_cast<VariableId>(states.size());
    states.push_back(network_.states(id));
    for (const VariableId parent : network_.parents(id)) dag.add_arc(ids[parent], ids[id]);
  }
  std::vector<SparseLink> links;
  for (const auto& [parent, child, density] : links_) {
    if (relevant[child]) links.push_back({ids[parent], ids[child], density});
  }
  const double cost =
      junction_tree_cells(dag, states, context_, links) + planning_cells * dag.size();
  // One costly query must leave room for the many cheap ones.
  if (cost > *cell_budget_ / 4) return false;
  *cell_budget_ -= cost;
  return true;
}

PriorJoint PriorJoints::sum_family(VariableId id, std::span<const VariableId> variables) const {
  const std::vector<VariableId> family = family_of(network_, id);
  FamilyShape members;
  for (const VariableId member : family) members.parent_states.push_back(network_.states(member));
  std::vector<std::size_t> strides(family.size());
  std::size_t cells = 1;
  for (std::size_t position = variables.size(); position-- > 0;) {
    strides[std::ranges::find(family, variables[position]) - family.begin()] = cells;
    cells *= network_.states(variables[position]);
  }
  PriorJoint joint{context_.reserve(8.0 * cells, "a joint distribution"), std::vector(cells, 0.0)};
  std::vector<State> states(family.size());
  for (const double probability : families_[id]) {
    context_.poll();
    joint.probabilities[std::inner_product(states.begin(), states.end(), strides.begin(),
                                           std::size_t{0})] += probability;
    members.advance(states);
  }
  return joint;
}

}  // namespace bayes
