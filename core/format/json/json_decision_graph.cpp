// Reads decision trees and diagrams from JSON.

#include <climits>
#include <deque>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "format/json/json.hpp"

namespace bayes {
namespace {

bool is_json_split(Json value) {
  if (!value.is(JsonKind::object)) return false;
  // A CPT row keyed by state holds only numbers, so a state named "split" does not mislead.
  const std::optional<Json> parent = value.find("split");
  return parent && parent->is(JsonKind::string);
}

/// `target` turns the value of a branch into a split's index or `~leaf`.
DecisionGraph::Split read_json_split(Json object, VariableId id, NetworkBuilder& builder,
                                     const std::function<int(Json)>& target) {
  constexpr int unset = INT_MAX;
  const Json name = object.at("split");
  DecisionGraph::Split split{.parent = builder.require_parent(id, name.string(), name.where())};
  const VariableId parent = builder.parents(id)[split.parent];
  const std::vector<std::string>& states = builder.variable(parent).domain.states;
  split.branches.assign(builder.claim_cells(id, builder.variable(parent).size(), name.where()),
                        unset);
  for (const Json branch : object.at("branches").members()) {
    int& next = split.branches[builder.require_state(parent, branch.key(), branch.where())];
    if (next != unset) {
      builder.fail(id, branch.where(),
                   fmt::format("its split on {} has two branches for {}", quote(name.string()),
                               quote(branch.key())));
    }
    next = target(branch);
  }
  const std::optional<Json> otherwise = object.find("otherwise");
  int fallback = unset;
  for (std::size_t state = 0; state < states.size(); ++state) {
    if (split.branches[state] != unset) continue;
    if (!otherwise) {
      builder.fail(id, object.where(),
                   fmt::format("its split on {} has no branch for {}", quote(name.string()),
                               quote(states[state])),
                   "Add that branch, or \"otherwise\" for all states without one.");
    }
    if (fallback == unset) fallback = target(*otherwise);
    split.branches[state] = fallback;
  }
  return split;
}

/// Returns the branch that leads to the new leaf.
int add_json_leaf(Json cpt_row, const std::string& what, VariableId id, NetworkBuilder& builder,
                  DecisionGraph& graph) {
  const std::size_t width = builder.claim_cells(id, builder.shape(id).states, cpt_row.where());
  const auto leaf = static_cast<int>(graph.leaves.size() / width);
  read_json_cpt_row(
      cpt_row, id, builder, [&] { return what; }, graph.leaves);
  return ~leaf;
}

}  // namespace

DecisionGraph read_json_tree(Json tree, VariableId id, NetworkBuilder& builder) {
  DecisionGraph graph;
  std::deque<Json> waiting;
  const auto target = [&, splits = 0](Json value) mutable {
    if (!is_json_split(value)) {
      return add_json_leaf(value, "the leaf under " + quote(value.key()), id, builder, graph);
    }
    value.allow_keys({"split", "branches", "otherwise"});
    waiting.push_back(value);
    return splits++;
  };
  const std::function<int(Json)> numbered = target;
  numbered(tree);
  for (; !waiting.empty(); waiting.pop_front()) {
    graph.splits.push_back(read_json_split(waiting.front(), id, builder, numbered));
  }
  return graph;
}

DecisionGraph read_json_diagram(Json diagram, VariableId id, NetworkBuilder& builder) {
  const Json::Range parts = diagram.items();
  if (parts.empty() || (parts.size() > 1 && !is_json_split(parts.front()))) {
    builder.fail(id, diagram.where(), "its diagram must start with a split, or be one leaf");
  }
  constexpr double part_bytes = 160;
  const Reservation memory =
      builder.context().reserve(part_bytes * static_cast<double>(parts.size()), "reading JSON");
  DecisionGraph graph;
  std::map<std::string, int> targets;
  int splits = 0;
  for (const Json part : parts) {
    const std::string name = part.at("id").label();
    int branch = 0;
    if (is_json_split(part)) {
      part.allow_keys({"id", "split", "branches", "otherwise"});
      branch = splits++;
    } else {
      part.allow_keys({"id", "probabilities"});
      branch =
          add_json_leaf(part.at("probabilities"), "the leaf " + quote(name), id, builder, graph);
    }
    if (!targets.emplace(name, branch).second) {
      builder.fail(id, part.where(), fmt::format("its diagram has the id {} twice", quote(name)));
    }
  }
  const auto target = [&](Json value) {
    const auto found = targets.find(value.label());
    if (found == targets.end() ||
        (found->second >= 0 && found->second <= std::ssize(graph.splits))) {
      builder.fail(id, value.where(),
                   fmt::format("its diagram has no leaf or later split {}", quote(value.label())),
                   "List each split after all the splits that lead to it.");
    }
    return found->second;
  };
  for (const Json part : parts) {
    if (is_json_split(part)) graph.splits.push_back(read_json_split(part, id, builder, target));
  }
  return graph;
}

}  // namespace bayes
