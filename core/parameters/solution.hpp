#pragma once

#include "parameters/estimate.hpp"
#include "parameters/fit.hpp"
#include "parameters/iteration.hpp"
#include "parameters/training_rows.hpp"

namespace bayes {

struct FitSolution {
  NetworkEstimate estimate;
  Iterated result;
  /// The method that ran.
  Missing method = Missing::em;
};

/// Chooses forms, priors and a start, and runs the plan's method.
FitSolution solve(TrainingRows& rows);

/// The network at a solution, with the statistics that its credible intervals need.
FittedNetwork to_network(TrainingRows& rows, FitSolution solution);

/// `fit_parameters` for a plan.
FittedNetwork fit_plan(const FitPlan& plan, const Dataset& data, Context& context);

}  // namespace bayes
