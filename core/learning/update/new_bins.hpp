#pragma once

#include <vector>

#include "base/context.hpp"
#include "learning/update/moved_variable.hpp"

// The old rows are gone, but each bin knows how their values lay. So when a bin is divided, its
// counts are shared out by those values, and new rows then tell the parts apart.

namespace bayes {

/// Turns a category of numbers into a bin for each.
void bin_categories(MovedVariable& moved);

/// The cuts that learning would choose for the values that a variable's bins describe.
/// `values_per_weight` is as in `ColumnEvidence`.
std::vector<double> fresh_cuts(const Variable& variable, double values_per_weight,
                               Context& context);

/// The variable's cuts, with more in each bin that has clearly outgrown its chosen share or that a
/// small table left too wide, and without those between bins that have emptied. `old` describes the
/// earlier rows alone.
std::vector<double> drifted_cuts(const Variable& variable, const Variable& old,
                                 double values_per_weight, Context& context);

/// A bin that keeps both its cuts keeps its chosen share; the others have none yet.
void recut(MovedVariable& moved, std::vector<double> cuts);

}  // namespace bayes
