#include "graph/pdag.hpp"

#include <algorithm>

namespace bayes {
namespace {

void insert_in_order(std::vector<VariableId>& nodes, VariableId node) {
  nodes.insert(std::ranges::lower_bound(nodes, node), node);
}

}  // namespace

Pdag::Pdag(const Dag& dag) : Pdag(dag.size()) {
  for (const Arc& arc : dag.arcs()) add_arc(arc.parent, arc.child);
}

std::vector<VariableId> Pdag::adjacents(VariableId node) const {
  std::vector<VariableId> all = neighbors_[node];
  all.insert(all.end(), parents_[node].begin(), parents_[node].end());
  all.insert(all.end(), children_[node].begin(), children_[node].end());
  std::ranges::sort(all);
  return all;
}

bool Pdag::has_arc(VariableId parent, VariableId child) const {
  return std::ranges::binary_search(parents_[child], parent);
}

bool Pdag::has_edge(VariableId first, VariableId second) const {
  return std::ranges::binary_search(neighbors_[first], second);
}

bool Pdag::has_path(VariableId from, VariableId to) const {
  return reaches(children_, from, to);
}

std::vector<Arc> Pdag::arcs() const {
  std::vector<Arc> all;
  for (VariableId node = 0; node < size(); ++node) {
    for (const VariableId child : children_[node]) all.push_back({node, child});
  }
  return all;
}

std::vector<Arc> Pdag::edges() const {
  std::vector<Arc> all;
  for (VariableId node = 0; node < size(); ++node) {
    for (const VariableId neighbor : neighbors_[node]) {
      if (node < neighbor) all.push_back({node, neighbor});
    }
  }
  return all;
}

void Pdag::add_arc(VariableId parent, VariableId child) {
  insert_in_order(parents_[child], parent);
  insert_in_order(children_[parent], child);
}

void Pdag::add_edge(VariableId first, VariableId second) {
  insert_in_order(neighbors_[first], second);
  insert_in_order(neighbors_[second], first);
}

void Pdag::orient(VariableId parent, VariableId child) {
  std::erase(neighbors_[parent], child);
  std::erase(neighbors_[child], parent);
  add_arc(parent, child);
}

void Pdag::disconnect(VariableId first, VariableId second) {
  for (auto* lists : {&parents_, &children_, &neighbors_}) {
    std::erase((*lists)[first], second);
    std::erase((*lists)[second], first);
  }
}

}  // namespace bayes
