#pragma once

#include "graph/pdag.hpp"
#include "score/independence.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// PC-stable's first phase: an undirected edge for each pair that the constraints require, or
/// admit and no set of possible parents separates.
Pdag stable_skeleton(const IndependenceTester& tester, const StructureOptions& options,
                     Context& context);

}  // namespace bayes
