#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "score/parent_set.hpp"
#include "structure/class_moves.hpp"

namespace bayes {

/// An equivalence class that follows moves, at a cost in proportion to the part that they change.
/// It keeps one member, and relabels the arcs of that member downwards from each change.
class MovingClass {
 public:
  MovingClass(const Dag& member, Context& context);

  const Pdag& graph() const { return graph_; }
  /// A hash of the graph.
  std::uint64_t fingerprint() const { return fingerprint_; }

  /// The move has no obstacle. Returns the pairs whose link it changed.
  std::vector<Arc> apply(const ClassMove& move);
  /// Takes back the last move.
  void undo();

 private:
  void set_parents(VariableId child, const ParentSet& parents);
  void lead_component(const std::vector<VariableId>& first);
  std::vector<Arc> relabel();
  bool update_link(Arc pair);

  Context& context_;
  Pdag graph_;
  /// Has arcs only.
  Pdag member_;
  std::vector<ParentSet> compelled_;
  /// The parents that the last move's nodes had before it.
  std::map<VariableId, ParentSet> replaced_;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace bayes
