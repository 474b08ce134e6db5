#pragma once

#include <functional>
#include <vector>

#include "base/random.hpp"
#include "graph/dag.hpp"
#include "structure/constraints.hpp"

namespace bayes::testing {

/// Each pair is joined with the given probability; ids are not in topological order.
Dag any_dag(int size, double density, Random& random);

/// Brute force: every acyclic way to direct the edges, and with `or_omit` also to leave some out.
void for_each_orientation(int size, const std::vector<Arc>& edges, bool or_omit,
                          const std::function<void(const Dag&)>& visit);

/// Brute force: every DAG on these many nodes.
void for_each_dag(int size, const std::function<void(const Dag&)>& visit);

/// Variables named v0, v1, ...
Constraints numbered_constraints(int size, ConstraintList list);

/// Random constraints of all four kinds, which `dag` keeps.
Constraints constraints_kept_by(const Dag& dag, Random& random);

/// Whether the graph is acyclic and within the constraints.
bool satisfies(const Dag& dag, const Constraints& constraints);

}  // namespace bayes::testing
