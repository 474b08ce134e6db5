#pragma once

#include "parameters/estimate.hpp"
#include "parameters/fit.hpp"
#include "parameters/missing/iteration.hpp"
#include "parameters/training_rows.hpp"

namespace bayes {

struct PosteriorMode {
  NetworkEstimate estimate;
  Iterated result;
  /// The method that ran.
  Missing method = Missing::em;
};

/// Chooses forms, priors and a start, and runs the problem's method.
PosteriorMode solve(TrainingRows& rows);

}  // namespace bayes
