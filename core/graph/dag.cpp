#include "graph/dag.hpp"

#include <algorithm>

namespace bayes {

bool reaches(const std::vector<std::vector<VariableId>>& children, VariableId from, VariableId to) {
  std::vector<bool> seen(children.size());
  std::vector<VariableId> pending{from};
  while (!pending.empty()) {
    const VariableId node = pending.back();
    pending.pop_back();
    if (node == to) return true;
    for (const VariableId child : children[node]) {
      if (!seen[child]) pending.push_back(child);
      seen[child] = true;
    }
  }
  return false;
}

bool Dag::has_arc(VariableId parent, VariableId child) const {
  return std::ranges::find(parents_[child], parent) != parents_[child].end();
}

bool Dag::has_path(VariableId from, VariableId to) const {
  return reaches(children_, from, to);
}

std::vector<Arc> Dag::arcs() const {
  std::vector<Arc> arcs;
  for (VariableId child = 0; child < size(); ++child) {
    for (const VariableId parent : parents_[child]) arcs.push_back({parent, child});
  }
  std::ranges::sort(arcs);
  return arcs;
}

void Dag::add_arc(VariableId parent, VariableId child) {
  parents_[child].push_back(parent);
  children_[parent].push_back(child);
}

void Dag::remove_arc(VariableId parent, VariableId child) {
  std::erase(parents_[child], parent);
  std::erase(children_[parent], child);
}

std::vector<VariableId> Dag::topological_order() const {
  std::vector<VariableId> order;
  std::vector<std::size_t> waiting(size());
  for (VariableId node = 0; node < size(); ++node) {
    waiting[node] = parents_[node].size();
    if (waiting[node] == 0) order.push_back(node);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const VariableId child : children_[order[next]]) {
      if (--waiting[child] == 0) order.push_back(child);
    }
  }
  return order;
}

std::vector<VariableId> Dag::find_cycle() const {
  std::vector<bool> ordered(size());
  for (const VariableId node : topological_order()) ordered[node] = true;
  const auto first_left = std::find(ordered.begin(), ordered.end(), false);
  if (first_left == ordered.end()) return {};

  // Every node left has a parent that is left, so walking upwards must come round.
  std::vector<VariableId> walk;
  std::vector<bool> walked(size());
  auto node = static_cast<VariableId>(first_left - ordered.begin());
  while (!walked[node]) {
    walked[node] = true;
    walk.push_back(node);
    node = *std::ranges::find_if(parents_[node], [&](VariableId up) { return !ordered[up]; });
  }
  walk.erase(walk.begin(), std::ranges::find(walk, node));
  std::reverse(walk.begin() + 1, walk.end());
  return walk;
}

}  // namespace bayes
