#pragma once

#include <span>
#include <vector>

#include "data/raw_table.hpp"
#include "model/model.hpp"
#include "parameters/fit_problem.hpp"
#include "parameters/row_counts.hpp"

// A model keeps no keys, yet a customer who comes again in a later batch is no new evidence. The
// method of random groups (Mahalanobis, 1946; Wolter, 1985) sees that without them. A hash of its
// key deals each entity into one of 128 groups, the same in every batch. Each state has a score,
// and t(b, g) is the total of the centred scores of batch b in group g. Then
//
//     recurrence = sum over g of (sum over b of t(b, g))^2  /  sum over g and b of t(b, g)^2
//
// is the variance of all the rows' total, over what the batches would add up to if they were
// independent. It is 1 where entities do not return or the variable ignores them, and k where the
// same entities come k times with the same value. Design effects are multiplied by it.

namespace bayes {

/// 1 unless it is clearly more.
double recurrence_of(const RandomGroups& groups);
double recurrence_of(const Statistics& statistics);

/// Each variable's groups, for `rows`, which code `table`, and for those of an `earlier` model, if
/// any.
std::vector<RandomGroups> random_groups_with(std::span<const Variable> variables,
                                             const Dataset& rows, const RawTable& table,
                                             const Model* earlier, double decay, Context& context);

/// Records one for each variable, or none.
Network with_random_groups(Network network, std::vector<RandomGroups> groups);

/// Scales the design effects of the earlier rows in `problem`, and of the new ones in `counts`,
/// from the recurrence that `network` has recorded to that of `groups`, which has one per variable.
void discount_returning_entities(const Network& network, std::span<const RandomGroups> groups,
                                 FitProblem& problem, RowCounts& counts, Context& context);

}  // namespace bayes
