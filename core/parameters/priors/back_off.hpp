#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "schema/variable.hpp"

// The `auto` prior: hierarchical Dirichlet smoothing (MacKay and Peto, 1995), in which a table
// backs off to the tables with fewer parents. Each CPT row is estimated from its counts n and from
// pseudo-counts a:
//
//     P(state | configuration) = (n(state) + a(state)) / sum over states of (n + a)
//
// back_off.cpp ranks the parents and sums the counts into levels: the table without parents, with
// the first, with the first two, and so on. back_off_level.hpp derives each level's pseudo-counts
// from the level before it, with weights that it tunes by leave-one-out likelihood.
// log_ratio_sum.hpp evaluates that likelihood in vector lanes. rounded_table.hpp makes a large
// smoothed table cheap to store. The other priors are plain pseudo-counts, and are set in
// estimate.cpp and fit_problem.cpp.

namespace bayes {

/// One value per cell in each.
struct SmoothedTable {
  /// Pseudo-counts, all positive.
  std::vector<double> prior;
  std::vector<double> estimate;
  /// A cell's estimate had one piece of its evidence been left out; 0 for an empty cell.
  std::vector<double> left_out;
};

/// The `auto` prior for a table of `counts` over `family`: the parents, then the child. Any thread.
///
/// Parents enter one at a time, the most informative first. Each table is shrunk toward the one
/// before it, tilted by the overall effect of the new parent, and toward adjacent bins. How much of
/// each is decided by how well the table predicts its own rows, each left out in turn. `strength`
/// fixes the weight of the smaller table, and leaves adjacent bins out.
///
/// `effect_sums` has each cell's count times its design effect, or is empty when all are 1. Each
/// CPT row is then smoothed as the pieces of evidence that it holds, and what is left out of a cell
/// is one piece: a whole entity, or a row with all its weight.
SmoothedTable smooth_table(std::span<const double> counts, std::span<const double> effect_sums,
                           std::span<const Variable* const> family, std::optional<double> strength,
                           Context& context);

/// The design effect of each CPT row of such a table; that of the whole table for an empty one.
std::vector<double> cpt_row_design_effects(std::span<const double> counts,
                                           std::span<const double> effect_sums, std::size_t states);

}  // namespace bayes
