#pragma once

#include "parameters/estimate.hpp"
#include "parameters/fit.hpp"
#include "parameters/missing/iteration.hpp"
#include "parameters/training_rows.hpp"

// Finds the cells p that maximise the objective
//
//     ln P(the observed values | p) + sum over cells of  b ln p
//
// where the background b is the prior's pseudo-count plus the count of earlier rows. Up to a
// constant, that is the log-posterior density of the logits under a Dirichlet prior. For complete
// rows with the counts n, its mode is (n + b) / (the CPT row's sum of n + b), which is also the
// posterior mean of p.
//
// With NULLs or noisy nodes there is no closed form. The first estimate then comes from the rows
// that hold each family. The `auto` prior and the trees depend on the counts, so a short pilot run
// completes the rows, and they are chosen again from those. After that the objective is fixed, and
// a method of missing/iteration.hpp runs on it. With a hidden variable, the pilot is the best of
// several random starts.

namespace bayes {

/// The methods that draw give an average over their chain instead of the mode.
struct PosteriorMode {
  NetworkEstimate estimate;
  Iterated result;
  /// The method that ran.
  Missing method = Missing::em;
};

/// Chooses forms, priors and a start, and runs the problem's method.
PosteriorMode find_posterior_mode(TrainingRows& rows);

}  // namespace bayes
