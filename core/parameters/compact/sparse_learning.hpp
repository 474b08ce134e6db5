#pragma once

#include <optional>

#include "conditional/sparse_table.hpp"
#include "model/network.hpp"
#include "parameters/family_data.hpp"

// Learning of the compact distributions, for families that are too large or too thinly observed for
// a full table. Each learns from `FamilyCombinations`, the combinations that occur. This file
// estimates sparse tables, which join large categories. tree_learning.hpp learns decision trees and
// diagrams, in which configurations share CPT rows. noisy_learning.hpp gives EM the start and the E
// step of a noisy-MAX node.

namespace bayes {

struct SparseEstimate {
  SparseTable table;
  Statistics statistics;
  /// The log-likelihood of the rows under the table.
  double log_likelihood = 0;
  /// The leave-one-out log-likelihood under the table, and under its fallback alone.
  double held_out = 0;
  double held_out_alone = 0;
  Reservation memory{};
};

/// Shrinks each configuration toward the child's own distribution b, with a strength a (MacKay and
/// Peto, 1995) and a discount d from each of its k cells (Ney, Essen and Kneser, 1994):
///
///     P(state | configuration) = (max(n(configuration, state) - d, 0) + (a + d k) b(state))
///                                / (n(configuration) + a)
///
/// Both are in pieces of evidence, and are chosen from a grid by leave-one-out likelihood. Where
/// the parents determine the child, both are near 0. Stray exceptions bring d near 1, and parents
/// that say nothing make the strength large. A given `strength` is used as a, with d = 0. A
/// combination may occur in `rows` more than once.
SparseEstimate estimate_sparse_table(const FamilyCombinations& rows, const FamilyShape& shape,
                                     const Variable& child, std::optional<double> strength,
                                     Context& context);

/// The counts of a node that has a sparse table.
FamilyCombinations counted_cells(const Node& node, const FamilyShape& shape, Context& context);

}  // namespace bayes
