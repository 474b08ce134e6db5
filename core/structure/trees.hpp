#pragma once

#include "score/independence.hpp"
#include "structure/learn_structure.hpp"

namespace bayes {

// Each throws `invalid_argument` when the constraints ask for a graph of another shape.

/// The tree of the greatest mutual information; a forest where the constraints admit no tree.
Dag chow_liu(const IndependenceTester& tester, const StructureOptions& options, Context& context);

/// The Chow-Liu skeleton, oriented by independence tests (Rebane and Pearl).
LearnedStructure polytree(const IndependenceTester& tester, const StructureOptions& options,
                          Context& context);

/// An arc from `options.target` to each other variable, unless that arc is forbidden.
Dag naive_bayes(int size, const StructureOptions& options);

/// Naive Bayes, and the tree of the greatest mutual information given the target.
Dag tree_augmented_naive_bayes(const IndependenceTester& tester, const StructureOptions& options,
                               Context& context);

}  // namespace bayes
