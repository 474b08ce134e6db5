#include "structure/orientation.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/equivalence.hpp"

namespace bayes {
namespace {

void orient_by_constraints(Pdag& graph, const Constraints& constraints, Context& context) {
  if (!constraints.restricts_arcs()) return;
  for (const Arc& arc : constraints.list().required) graph.orient(arc.parent, arc.child);
  for (auto [tail, head] : graph.edges()) {
    context.poll();
    if (!constraints.allows(tail, head)) std::swap(tail, head);
    if (constraints.allows(head, tail)) continue;
    if (graph.has_path(head, tail)) {
      graph.disconnect(tail, head);
    } else {
      graph.orient(tail, head);
    }
  }
}

void orient_colliders(Pdag& graph, std::vector<Collider>& colliders, Context& context) {
  std::ranges::stable_sort(colliders, std::greater(), &Collider::confidence);
  for (const Collider& collider : colliders) {
    context.poll();
    const auto can_enter = [&](VariableId end) {
      return graph.has_arc(end, collider.middle) ||
             (graph.has_edge(end, collider.middle) && !graph.has_path(collider.middle, end));
    };
    if (!can_enter(collider.first) || !can_enter(collider.second)) continue;
    for (const VariableId end : {collider.first, collider.second}) {
      if (graph.has_edge(end, collider.middle)) graph.orient(end, collider.middle);
    }
  }
}

/// Whether any arc had to go.
bool drop_weakest_parents(Dag& dag, const IndependenceTester& tester,
                          const Constraints& constraints, Context& context) {
  bool dropped = false;
  for (VariableId child = 0; child < dag.size(); ++child) {
    if (std::ssize(dag.parents(child)) <= constraints.max_parents()) continue;
    std::vector<std::pair<double, VariableId>> ranked;
    for (const VariableId parent : dag.parents(child)) {
      context.poll();
      ranked.emplace_back(constraints.is_required(parent, child)
                              ? std::numeric_limits<double>::infinity()
                              : tester.test(child, parent, {}).information,
                          parent);
    }
    std::ranges::sort(ranked);
    ranked.resize(ranked.size() - constraints.max_parents());
    for (const auto& [information, parent] : ranked) dag.remove_arc(parent, child);
    dropped = true;
  }
  return dropped;
}

}  // namespace

LearnedStructure orient_skeleton(Pdag skeleton, std::vector<Collider> colliders,
                                 const IndependenceTester& tester, const Constraints& constraints,
                                 Context& context) {
  orient_by_constraints(skeleton, constraints, context);
  orient_colliders(skeleton, colliders, context);
  apply_meek_rules(skeleton, context);
  Dag dag = extend_to_dag(skeleton, context);
  if (drop_weakest_parents(dag, tester, constraints, context)) {
    skeleton = equivalence_class(dag, context, constraints.fixed_arcs(dag));
  }
  return {.dag = std::move(dag), .pattern = std::move(skeleton)};
}

}  // namespace bayes
