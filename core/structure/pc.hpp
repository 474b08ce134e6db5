#pragma once

#include "score/independence.hpp"
#include "structure/learn_structure.hpp"

namespace bayes {

/// PC-stable (Colombo and Maathuis). Neither the skeleton nor the colliders depend on the order of
/// the variables.
LearnedStructure pc_stable(const IndependenceTester& tester, const StructureOptions& options,
                           Context& context);

}  // namespace bayes
