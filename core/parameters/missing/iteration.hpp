#pragma once

#include <cstdint>
#include <vector>

#include "parameters/estimate.hpp"
#include "parameters/training_rows.hpp"

namespace bayes {

struct IterationLimits {
  /// Passes over the incomplete rows, after the one that evaluates the start.
  int iterations = 0;
  double tolerance = 0;
  std::uint64_t seed = 0;
};

struct Iterated {
  FitPoint point;
  int iterations = 0;
  bool converged = false;
  /// From Gibbs sampling: the posterior variance of each cell.
  std::vector<double> variances{};
};

/// EM with exact expected counts, accelerated by SQUAREM. The objective never falls.
Iterated run_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                const IterationLimits& limits);

/// Fills each row with its likeliest values and refits, until nothing changes.
Iterated run_hard_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                     const IterationLimits& limits);

/// Climbs the same objective as EM by L-BFGS on the logits.
Iterated run_gradient(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                      const IterationLimits& limits);

/// Fills each row with a draw and refits; averages the counts of the last three quarters.
Iterated run_stochastic_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                           const IterationLimits& limits);

/// Draws the NULLs and the parameters in turn; gives the posterior mean of the last three quarters.
Iterated run_gibbs(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                   const IterationLimits& limits);

/// The objective's derivative by each cell's logit.
std::vector<double> gradient_at(const NetworkEstimate& estimate, const FitPoint& point);

/// Whether the step from `before` to `after` gained no more than `tolerance` of the objective.
bool has_settled(double before, double after, double tolerance);

}  // namespace bayes
