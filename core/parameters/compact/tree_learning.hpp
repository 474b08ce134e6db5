#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "conditional/distribution.hpp"
#include "parameters/family_data.hpp"

// Decision trees and diagrams as local structure (Friedman and Goldszmidt, 1996; Chickering,
// Heckerman and Meek, 1997). For rows of weight N and a child of K states, the score is BIC:
//
//     sum over leaves of (sum over states of n ln(n / the leaf's total) - (K - 1) ln(N) / 2)
//
// In pruning, each split also costs the logarithm of the number of parents.

namespace bayes {

/// Splits greedily on the parent that raises BIC most, past the point where that pays, and prunes
/// back to the best subtree; so parents that matter only together are found. Leaves hold counts.
DecisionGraph learn_tree(const FamilyCombinations& rows, const FamilyShape& shape,
                         Context& context);

/// A tree whose leaves are merged for as long as that raises BIC, with equal subgraphs shared.
/// Leaves hold counts.
DecisionGraph learn_diagram(const FamilyCombinations& rows, const FamilyShape& shape,
                            Context& context);

/// Pseudo-counts that shrink each leaf toward the distribution at the splits above it, and each of
/// those toward the ones above them. `counts` is laid out like the leaves.
///
/// A vertex gets `strength` times the estimate (counts + pseudo-counts) / (total + `strength`) of
/// the split above it, averaged if there are several. The root's pseudo-counts are equal.
std::vector<double> back_off_prior(const DecisionGraph& graph, std::span<const double> counts,
                                   int states, std::optional<double> strength);

}  // namespace bayes
