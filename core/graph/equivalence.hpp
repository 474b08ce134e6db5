#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "graph/dag.hpp"
#include "graph/pdag.hpp"

namespace bayes {

/// The CPDAG: its arcs are those that every DAG equivalent to `dag` shares. With `fixed`, which are
/// arcs of `dag`, only the equivalent DAGs that have those arcs count.
Pdag equivalence_class(const Dag& dag, Context& context, std::span<const Arc> fixed = {});

/// The parents of `child` in `dag` whose arcs every equivalent DAG shares, given the same for each
/// of those parents in `compelled` (Chickering). All lists are ascending.
std::vector<VariableId> compelled_parents(const Pdag& dag, VariableId child,
                                          std::span<const std::vector<VariableId>> compelled);

/// Orients every edge that Meek's four rules decide. The arcs must form no cycle, and never come
/// to: where contradictory arcs make a rule ask for one, the edge takes the other direction.
void apply_meek_rules(Pdag& graph, Context& context);

/// A DAG with the graph's adjacencies and arcs and no further collider of non-adjacent parents, if
/// there is one (Dor and Tarsi). Parents are in ascending order.
std::optional<Dag> consistent_extension(const Pdag& graph, Context& context);

/// A consistent extension if there is one, else a DAG with the same adjacencies and arcs and few
/// new colliders. The arcs must form no cycle.
Dag extend_to_dag(const Pdag& graph, Context& context);

/// Counts of pairs of nodes.
struct GraphDifference {
  /// Adjacent in the reference only.
  int missing = 0;
  /// Not adjacent in the reference only.
  int extra = 0;
  /// Adjacent in both, but reversed, or directed in just one.
  int misdirected = 0;

  /// The structural Hamming distance.
  int distance() const { return missing + extra + misdirected; }
};

/// The graphs have the same nodes.
GraphDifference graph_difference(const Pdag& graph, const Pdag& reference);

}  // namespace bayes
