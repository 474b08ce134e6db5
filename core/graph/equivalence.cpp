#include "graph/equivalence.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

namespace bayes {
namespace {

/// Whether one of Meek's rules turns the edge into `tail` -> `head`.
bool meek_rule_applies(const Pdag& graph, VariableId tail, VariableId head, Context& context) {
  for (const VariableId parent : graph.parents(tail)) {
    if (!graph.adjacent(parent, head)) return true;
  }
  for (const VariableId parent : graph.parents(head)) {
    context.poll();
    if (graph.has_arc(tail, parent)) return true;
    if (!graph.adjacent(tail, parent)) continue;
    for (const VariableId side : graph.neighbors(tail)) {
      if (side == head || side == parent) continue;
      const bool third_rule = graph.has_arc(side, head) && graph.has_edge(tail, parent) &&
                              !graph.adjacent(side, parent);
      const bool fourth_rule = graph.has_arc(side, parent) && !graph.adjacent(side, head);
      if (third_rule || fourth_rule) return true;
    }
  }
  return false;
}

/// Takes sinks off a graph one at a time, pointing the remaining edges of each towards it.
class SinkPeeler {
 public:
  SinkPeeler(const Pdag& graph, Context& context)
      : graph_(graph), context_(context), removed_(graph.size()), pending_(graph.size()) {
    std::iota(pending_.begin(), pending_.end(), 0);
    for (VariableId node = 0; node < graph.size(); ++node) {
      children_left_.push_back(static_cast<int>(graph.children(node).size()));
    }
  }

  /// Removes sinks for as long as one makes no new collider; true when no node is left.
  bool peel() {
    while (!pending_.empty()) {
      const VariableId node = pending_.back();
      pending_.pop_back();
      if (is_sink(node) && new_colliders(node, 1) == 0) remove(node);
    }
    return removed_count_ == graph_.size();
  }

  /// Removes the sink that makes the fewest new colliders; false when there is no sink.
  bool force() {
    VariableId best = -1;
    int fewest = std::numeric_limits<int>::max();
    for (VariableId node = 0; node < graph_.size() && fewest > 1; ++node) {
      if (!is_sink(node)) continue;
      const int colliders = new_colliders(node, fewest);
      if (colliders < fewest) best = node;
      fewest = std::min(fewest, colliders);
    }
    if (best >= 0) remove(best);
    return best >= 0;
  }

  Dag dag() {
    std::ranges::sort(arcs_);
    Dag result(graph_.size());
    for (const Arc& arc : arcs_) result.add_arc(arc.parent, arc.child);
    return result;
  }

 private:
  bool is_sink(VariableId node) const { return !removed_[node] && children_left_[node] == 0; }

  /// Stops counting at `enough`.
  int new_colliders(VariableId node, int enough) const {
    int count = 0;
    for (const VariableId neighbor : graph_.neighbors(node)) {
      if (removed_[neighbor]) continue;
      context_.poll();
      const auto collides = [&](VariableId other) {
        return !removed_[other] && !graph_.adjacent(neighbor, other);
      };
      for (const VariableId other : graph_.parents(node)) count += collides(other) ? 1 : 0;
      for (const VariableId other : graph_.neighbors(node)) {
        if (other == neighbor) break;
        count += collides(other) ? 1 : 0;
      }
      if (count >= enough) break;
    }
    return count;
  }

  void remove(VariableId node) {
    removed_[node] = true;
    ++removed_count_;
    for (const VariableId parent : graph_.parents(node)) {
      arcs_.push_back({parent, node});
      if (--children_left_[parent] == 0) pending_.push_back(parent);
    }
    for (const VariableId neighbor : graph_.neighbors(node)) {
      if (removed_[neighbor]) continue;
      arcs_.push_back({neighbor, node});
      pending_.push_back(neighbor);
    }
  }

  const Pdag& graph_;
  Context& context_;
  std::vector<bool> removed_;
  std::vector<VariableId> pending_;
  std::vector<int> children_left_;
  std::vector<Arc> arcs_;
  int removed_count_ = 0;
};

}  // namespace

std::vector<VariableId> compelled_parents(const Pdag& dag, VariableId child,
                                          std::span<const std::vector<VariableId>> compelled) {
  const std::vector<VariableId>& parents = dag.parents(child);
  for (const VariableId latest : parents) {
    const auto precedes = [&](VariableId id) { return id == latest || dag.has_arc(id, latest); };
    // Only below a parent that all the others point to can an arc be reversible.
    if (std::ranges::all_of(parents, precedes)) {
      return std::ranges::includes(parents, compelled[latest]) ? compelled[latest] : parents;
    }
  }
  return parents;
}

Pdag equivalence_class(const Dag& dag, Context& context, std::span<const Arc> fixed) {
  const Pdag sorted(dag);
  Pdag result(dag.size());
  std::vector<std::vector<VariableId>> compelled(dag.size());
  for (const VariableId child : dag.topological_order()) {
    context.poll();
    compelled[child] = compelled_parents(sorted, child, compelled);
    for (const VariableId parent : sorted.parents(child)) {
      if (std::ranges::binary_search(compelled[child], parent)) {
        result.add_arc(parent, child);
      } else {
        result.add_edge(parent, child);
      }
    }
  }
  if (fixed.empty()) return result;
  for (const Arc& arc : fixed) {
    if (result.has_edge(arc.parent, arc.child)) result.orient(arc.parent, arc.child);
  }
  apply_meek_rules(result, context);
  return result;
}

void apply_meek_rules(Pdag& graph, Context& context) {
  for (bool changed = true; changed;) {
    changed = false;
    for (auto [tail, head] : graph.edges()) {
      context.poll();
      if (!meek_rule_applies(graph, tail, head, context)) {
        std::swap(tail, head);
        if (!meek_rule_applies(graph, tail, head, context)) continue;
      }
      if (graph.has_path(head, tail)) std::swap(tail, head);
      graph.orient(tail, head);
      changed = true;
    }
  }
}

std::optional<Dag> consistent_extension(const Pdag& graph, Context& context) {
  SinkPeeler peeler(graph, context);
  if (!peeler.peel()) return std::nullopt;
  return peeler.dag();
}

Dag extend_to_dag(const Pdag& graph, Context& context) {
  SinkPeeler peeler(graph, context);
  while (!peeler.peel() && peeler.force()) context.poll();
  return peeler.dag();
}

GraphDifference graph_difference(const Pdag& graph, const Pdag& reference) {
  GraphDifference difference;
  for (VariableId node = 0; node < graph.size(); ++node) {
    for (const VariableId other : reference.adjacents(node)) {
      if (node < other && !graph.adjacent(node, other)) ++difference.missing;
    }
    for (const VariableId other : graph.adjacents(node)) {
      if (other < node) continue;
      if (!reference.adjacent(node, other)) {
        ++difference.extra;
      } else if (graph.has_arc(node, other) != reference.has_arc(node, other) ||
                 graph.has_arc(other, node) != reference.has_arc(other, node)) {
        ++difference.misdirected;
      }
    }
  }
  return difference;
}

}  // namespace bayes
