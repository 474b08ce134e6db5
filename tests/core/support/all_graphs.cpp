#include "support/all_graphs.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace bayes::testing {
namespace {

void orient_from(std::span<const Arc> edges, bool or_omit, Dag& dag,
                 const std::function<void(const Dag&)>& visit) {
  if (edges.empty()) return visit(dag);
  if (or_omit) orient_from(edges.subspan(1), or_omit, dag, visit);
  for (const Arc arc : {edges[0], Arc{edges[0].child, edges[0].parent}}) {
    if (dag.has_path(arc.child, arc.parent)) continue;
    dag.add_arc(arc.parent, arc.child);
    orient_from(edges.subspan(1), or_omit, dag, visit);
    dag.remove_arc(arc.parent, arc.child);
  }
}

}  // namespace

Dag any_dag(int size, double density, Random& random) {
  std::vector<VariableId> order(size);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  Dag dag(size);
  for (int later = 0; later < size; ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      if (random.uniform() < density) dag.add_arc(order[earlier], order[later]);
    }
  }
  return dag;
}

void for_each_orientation(int size, const std::vector<Arc>& edges, bool or_omit,
                          const std::function<void(const Dag&)>& visit) {
  Dag dag(size);
  orient_from(edges, or_omit, dag, visit);
}

void for_each_dag(int size, const std::function<void(const Dag&)>& visit) {
  Random random(0);
  for_each_orientation(size, any_dag(size, 1, random).arcs(), true, visit);
}

Constraints numbered_constraints(int size, ConstraintList list) {
  std::vector<std::string> names(size, "v");
  for (int id = 0; id < size; ++id) names[id] += std::to_string(id);
  return {std::move(list), NameIndex(std::move(names))};
}

Constraints constraints_kept_by(const Dag& dag, Random& random) {
  ConstraintList list{.tiers = {{}, {}}, .max_parents = 1};
  int position = 0;
  for (const VariableId child : dag.topological_order()) {
    if (random.uniform() < 0.4) list.tiers[2 * position / dag.size()].push_back(child);
    ++position;
    list.max_parents = std::max(*list.max_parents, static_cast<int>(dag.parents(child).size()));
    for (VariableId parent = 0; parent < dag.size(); ++parent) {
      if (parent == child || random.uniform() > 0.15) continue;
      (dag.has_arc(parent, child) ? list.required : list.forbidden).push_back({parent, child});
    }
  }
  return numbered_constraints(dag.size(), std::move(list));
}

bool satisfies(const Dag& dag, const Constraints& constraints) {
  const auto allowed = [&](Arc arc) {
    return constraints.allows(arc.parent, arc.child) &&
           std::ssize(dag.parents(arc.child)) <= constraints.max_parents();
  };
  const auto present = [&](Arc arc) { return dag.has_arc(arc.parent, arc.child); };
  return std::ranges::all_of(dag.arcs(), allowed) &&
         std::ranges::all_of(constraints.list().required, present) && dag.find_cycle().empty();
}

}  // namespace bayes::testing
