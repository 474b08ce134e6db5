#pragma once

#include <vector>

#include "graph/dag.hpp"

namespace bayes {

/// A partially directed graph: two nodes are joined by an arc, by an undirected edge, or not at
/// all.
class Pdag {
 public:
  explicit Pdag(int size = 0) : parents_(size), children_(size), neighbors_(size) {}
  explicit Pdag(const Dag& dag);

  int size() const { return static_cast<int>(parents_.size()); }
  /// All ascending. Neighbors are the other ends of undirected edges.
  const std::vector<VariableId>& parents(VariableId node) const { return parents_[node]; }
  const std::vector<VariableId>& children(VariableId node) const { return children_[node]; }
  const std::vector<VariableId>& neighbors(VariableId node) const { return neighbors_[node]; }
  /// Parents, children and neighbors together.
  std::vector<VariableId> adjacents(VariableId node) const;

  bool has_arc(VariableId parent, VariableId child) const;
  bool has_edge(VariableId first, VariableId second) const;
  bool adjacent(VariableId first, VariableId second) const {
    return has_edge(first, second) || has_arc(first, second) || has_arc(second, first);
  }
  /// Along arcs only. True when `from` is `to`.
  bool has_path(VariableId from, VariableId to) const;

  /// Both sorted. An undirected edge is listed once, with its lower node as `parent`.
  std::vector<Arc> arcs() const;
  std::vector<Arc> edges() const;

  /// The nodes must not be adjacent yet.
  void add_arc(VariableId parent, VariableId child);
  void add_edge(VariableId first, VariableId second);
  /// Turns an undirected edge into an arc.
  void orient(VariableId parent, VariableId child);
  /// Removes whatever joins the nodes.
  void disconnect(VariableId first, VariableId second);

  bool operator==(const Pdag&) const = default;

 private:
  std::vector<std::vector<VariableId>> parents_;
  std::vector<std::vector<VariableId>> children_;
  std::vector<std::vector<VariableId>> neighbors_;
};

}  // namespace bayes
