#pragma once

#include <functional>

#include "learning/regressions/rehearsal.hpp"
#include "learning/regressions/table_cases.hpp"
#include "model/model.hpp"
#include "parameters/parameter_options.hpp"

// Gives a learned network a regression for its target.
//
// table_cases.hpp turns the rows into cases, from which regression/training learns. The blend then
// needs rows that neither the regression nor the network has seen, so each bag is paired with a
// network that is fitted without the bag's fold. Their held-out rows are tried as they are, and
// again with inputs hidden at random, and blend_fitting.hpp chooses the weights. The same rows give
// the metrics that `describe` shows. A regression that saves nothing is not kept.

namespace bayes {

/// Fits the model's graph to some of the table's rows, with other weights.
using FoldFitter =
    std::function<Network(std::span<const std::uint32_t> rows, std::span<const double> weights)>;

/// `fit` estimates a network from coded rows. All arguments must outlive the result.
FoldFitter fold_fitter(const Dataset& data, std::function<Network(const Dataset&)> fit,
                       Context& context);
/// Those networks only weigh a blend, for which EM need not converge.
ParameterOptions for_folds(ParameterOptions options);

/// Gives the model a regression for `target`, or none if none is worth keeping, and its held-out
/// metrics. With too few rows to tell, it changes nothing and returns false. `rehearsal` may be
/// null.
bool add_regression(Model& model, VariableId target, const RawTable& table,
                    const FoldFitter& fit_fold, const Rehearsal* rehearsal, std::uint64_t seed,
                    Context& context);

}  // namespace bayes
