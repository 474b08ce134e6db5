#pragma once

#include "learning/regressions/blend_trials.hpp"
#include "model/model.hpp"

// A model without a target is there to fill and draw any column, so each gets a quick regression,
// which is kept where it beats the network on held-out rows. The rows are dealt, the NULLs guessed
// and the folds' networks fitted once for all, and each regression reads a bounded number of
// inputs, so the work grows as rows times columns. A few categories are tried first, as scouts, and
// where the network does as well for those, the other categories get none.

namespace bayes {

/// Replaces the model's regressions. With too few rows it changes nothing and returns false.
bool add_column_regressions(Model& model, const RawTable& table, const FoldFitter& fit_fold,
                            std::uint64_t seed, Context& context);

}  // namespace bayes
