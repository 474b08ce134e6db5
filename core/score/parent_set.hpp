#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "graph/dag.hpp"

namespace bayes {

/// Ascending.
using ParentSet = std::vector<VariableId>;

inline ParentSet sorted_parents(const Dag& dag, VariableId child) {
  ParentSet parents = dag.parents(child);
  std::sort(parents.begin(), parents.end());
  return parents;
}

inline bool has_parent(std::span<const VariableId> parents, VariableId parent) {
  return std::find(parents.begin(), parents.end(), parent) != parents.end();
}

inline ParentSet with_parent(std::span<const VariableId> parents, VariableId added) {
  ParentSet result(parents.size() + 1);
  std::merge(parents.begin(), parents.end(), &added, &added + 1, result.begin());
  return result;
}

inline ParentSet without_parent(std::span<const VariableId> parents, VariableId removed) {
  ParentSet result(parents.begin(), parents.end());
  std::erase(result, removed);
  return result;
}

}  // namespace bayes
