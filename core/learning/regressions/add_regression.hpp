#pragma once

#include "learning/regressions/blend_trials.hpp"
#include "learning/regressions/rehearsal.hpp"
#include "model/model.hpp"

// Gives a learned network a regression for its target, or without one for each of its columns
// (column_regressions.hpp). table_cases.hpp turns the rows into cases, from which
// regression/training learns, and blend_trials.hpp weighs the result against the network. The same
// held-out rows give the metrics that `describe` shows. update_regression.hpp keeps it all current.

namespace bayes {

/// With fewer independent rows, nothing that is held out says anything.
inline constexpr double least_regression_evidence = 30;

/// Gives the model a regression for `target`, or none if none is worth keeping, and its held-out
/// metrics. With too few rows to tell, it changes nothing and returns false. `rehearsal` may be
/// null.
bool add_regression(Model& model, VariableId target, const RawTable& table,
                    const FoldFitter& fit_fold, const Rehearsal* rehearsal, std::uint64_t seed,
                    Context& context);

/// Returns what `learn` does, or warns and returns false if that runs out of memory. The network is
/// a whole model, and is not to be lost for want of its refinement.
bool unless_out_of_memory(const std::function<bool()>& learn, Context& context);

}  // namespace bayes
