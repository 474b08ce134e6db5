#pragma once

#include "learning/regressions/add_regression.hpp"

// What `add_rows` does for a model's regressions.
//
// A batch that is light beside the past moves the leaves and terms that there are
// (regression/training/refresh.hpp), and the blend. The old model has seen none of its rows, so
// they are held out for free. A heavy batch may call for other trees, or for a first regression. It
// is learned anew from the batch, together with rows that the old model draws (rehearsal.hpp);
// without a target, from the batch alone.

namespace bayes {

/// Whether `add_rows` needs whole rows for the model, and not only their counts.
bool may_have_regression(const Model& model);

/// `updated` is `old` with the table's rows added to its network, and has no regression yet.
void update_regression(const Model& old, Model& updated, const RawTable& table, double decay,
                       const FoldFitter& fit_fold, Context& context);

}  // namespace bayes
