#pragma once

#include "graph/pdag.hpp"
#include "score/independence.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// Whether PC conditions on the sets of `size` among a variable's `pool` neighbours. Unless the
/// user has set the depth, it stops at a hub before the sets of one size become too many.
bool draws_sets(std::size_t pool, int size, const StructureOptions& options);

/// PC-stable's first phase: an undirected edge for each pair that the constraints require, or
/// admit and no set of possible parents separates.
Pdag stable_skeleton(const IndependenceTester& tester, const StructureOptions& options,
                     Context& context);

}  // namespace bayes
