#pragma once

#include <optional>

#include "conditional/sparse_table.hpp"
#include "model/network.hpp"
#include "parameters/family_data.hpp"

namespace bayes {

struct SparseEstimate {
  SparseTable table;
  Statistics statistics;
  /// Of the rows, under the table.
  double log_likelihood = 0;
  /// Of each piece of evidence given all the others: under the table, and under its fallback alone.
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
/// Both are in pieces of evidence, and are what predicts best when each piece is left out in turn.
/// For a look-up both are near 0, stray exceptions bring d near 1, and parents that say nothing
/// make a large. With `strength`, that is a and d is 0. A combination may occur in `rows` more than
/// once.
SparseEstimate estimate_sparse_table(const FamilyRows& rows, const FamilyShape& shape,
                                     const Variable& child, std::optional<double> strength,
                                     Context& context);

/// The counts of a node that has a sparse table.
FamilyRows counted_cells(const Node& node, const FamilyShape& shape, Context& context);

}  // namespace bayes
