#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/context.hpp"
#include "graph/pdag.hpp"
#include "structure/constraints.hpp"

namespace bayes {

/// A step from one equivalence class to another: in a member of the class where the edges from
/// `clique` enter `head` and its other edges leave it, the arc `tail` -> `head` is added, removed,
/// or made by reversal.
struct ClassMove {
  enum class Kind : std::uint8_t { removal, reversal, insertion };

  Kind kind;
  VariableId tail;
  VariableId head;
  /// Neighbours of `head`, adjacent to one another; ascending.
  std::vector<VariableId> clique;
  double gain = 0;
};

/// The sets of at most `largest` mutually adjacent neighbours of a node, the empty one first.
/// Throws `limit_exceeded` when there are too many to search.
std::vector<std::vector<VariableId>> neighbor_cliques(const Pdag& graph, VariableId node,
                                                      int largest, Context& context);

/// For an insertion or a reversal: none when the class has such a member and stays acyclic, else
/// nodes of which one must change before it can.
std::vector<VariableId> obstacles(const Pdag& graph, const ClassMove& move);

/// A member of the class with no arc that the constraints rule out, if there is one.
std::optional<Dag> admissible_member(const Pdag& graph, const Constraints& constraints,
                                     Context& context);

}  // namespace bayes
