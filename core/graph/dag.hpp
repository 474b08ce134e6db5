#pragma once

#include <compare>
#include <vector>

#include "schema/variable.hpp"

// Graphs on numbered nodes, without probabilities. A `Dag` is the structure of a network, and
// d_separation.hpp reads independence from it. DAGs that imply the same independences form an
// equivalence class, which is held as a partially directed graph (pdag.hpp), the CPDAG.
// equivalence.hpp goes from a DAG to its class and back.
//
// triangulation.hpp chooses elimination orders, which set the cost of exact inference, and
// junction_tree.hpp lists the cliques that such an order makes. branching.hpp finds the heaviest
// directed forest, for the learners of trees.

namespace bayes {

struct Arc {
  static constexpr const char* member_names[] = {"parent", "child"};

  VariableId parent;
  VariableId child;

  auto operator<=>(const Arc&) const = default;
};

/// Whether arcs lead from one node to another, given each node's children.
bool reaches(const std::vector<std::vector<VariableId>>& children, VariableId from, VariableId to);

/// A directed graph. Callers keep it acyclic: ask `has_path` before adding, or `find_cycle` after.
class Dag {
 public:
  explicit Dag(int size = 0) : parents_(size), children_(size) {}

  int size() const { return static_cast<int>(parents_.size()); }
  /// Both in the order in which the arcs were added.
  const std::vector<VariableId>& parents(VariableId node) const { return parents_[node]; }
  const std::vector<VariableId>& children(VariableId node) const { return children_[node]; }

  bool has_arc(VariableId parent, VariableId child) const;
  bool adjacent(VariableId first, VariableId second) const {
    return has_arc(first, second) || has_arc(second, first);
  }
  /// True when `from` is `to`.
  bool has_path(VariableId from, VariableId to) const;
  /// Sorted.
  std::vector<Arc> arcs() const;

  /// The arc must be new.
  void add_arc(VariableId parent, VariableId child);
  void remove_arc(VariableId parent, VariableId child);

  /// Parents first. Nodes on or below a cycle are left out.
  std::vector<VariableId> topological_order() const;
  /// The nodes of one cycle in the direction of its arcs, or none.
  std::vector<VariableId> find_cycle() const;

 private:
  std::vector<std::vector<VariableId>> parents_;
  std::vector<std::vector<VariableId>> children_;
};

}  // namespace bayes
