#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "graph/dag.hpp"

namespace bayes {

struct Clique {
  /// Both ascending. The separator is what the clique shares with its parent.
  std::vector<VariableId> variables;
  std::vector<VariableId> separator;
  /// An earlier clique, or -1 for the first of a connected part.
  int parent = -1;
  double cells = 0;
};

/// Moralises and triangulates the graph, and joins its maximal cliques in the order of a maximum
/// cardinality search.
std::vector<Clique> junction_tree(const Dag& dag, std::span<const int> states, Context& context);

}  // namespace bayes
