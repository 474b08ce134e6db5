#pragma once

#include <cstdint>
#include <vector>

#include "parameters/estimate.hpp"
#include "parameters/training_rows.hpp"

// Estimation from rows with NULLs, which are taken to be missing at random. EM (Dempster, Laird and
// Rubin, 1977; for networks, Lauritzen, 1995) climbs the objective of posterior_mode.hpp in two
// alternating steps:
//
//     E:  n(cell) = sum over rows of  weight P(the row uses the cell | its observed values, p)
//     M:  p(cell) = (n(cell) + b(cell)) / the CPT row's sum of (n + b)
//
// where b is the background. Only the E step reads rows. distinct_components.hpp keeps each
// distinct component of the NULLs once, and incomplete_rows.hpp runs exact inference on each. The
// methods below are in em.cpp, in gradient.cpp and, for the two that draw, in gibbs.cpp.
//
// Structure learning needs filled rows instead of counts. inferred_completion.hpp fills them from a
// network. simple_completion.hpp fills them with modes, or drops them.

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

/// One step covers only part of the way that remains, so its gain is held to the tolerance divided
/// by this.
inline constexpr int single_step_strictness = 10;

/// EM with exact expected counts, accelerated by SQUAREM. The objective never falls.
Iterated run_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                const IterationLimits& limits);

/// Fills each row with its likeliest values and refits, until nothing changes.
Iterated run_hard_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                     const IterationLimits& limits);

/// Climbs the same objective as EM by L-BFGS on the logits.
Iterated run_gradient(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                      const IterationLimits& limits);

/// Fills each row with a draw and refits; averages the counts of the last three quarters of the
/// sweeps.
Iterated run_stochastic_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                           const IterationLimits& limits);

/// Draws the NULLs and the parameters in turn; gives the posterior mean over the last three
/// quarters of the sweeps.
Iterated run_gibbs(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                   const IterationLimits& limits);

/// The objective's derivative by each cell's logit: n + b - p (the CPT row's sum of n + b).
std::vector<double> gradient_at(const NetworkEstimate& estimate, const FitPoint& point);

/// Whether the step from `before` to `after` gained no more than `tolerance` of the objective.
bool has_settled(double before, double after, double tolerance);

}  // namespace bayes
