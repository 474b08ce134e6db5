#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.hpp"
#include "inference/approximate/sampling_proposal.hpp"

// Estimates and draws from weighted samples. All throw `impossible_evidence` when no sample fits.

namespace bayes {

/// The self-normalised estimate from the query's number of samples, with delta-method errors.
ComponentEstimate estimate_by_weights(SamplingQuery& query, const SamplingComponent& component,
                                      const Proposal& proposal);

/// Samples only until one fits: a component without targets can still make the evidence impossible.
void require_fitting_sample(SamplingQuery& query, const Proposal& proposal);

struct Resampled {
  ComponentDraws draws;
  /// The number of independent draws that the weighted samples are worth.
  double effective_size = 0;
};

/// `count` draws, in proportion to their weights, from a pool of `samples`.
Resampled resample(SamplingQuery& query, const SamplingComponent& component,
                   const Proposal& proposal, std::int64_t samples, std::size_t count);

/// One sample of a batch, in proportion to its weight. Some weight is above 0.
std::size_t choose_sample(const PerSample<double>& log_weights, Random& random);

/// One state per variable of the component.
std::vector<State> states_of_sample(const SampleBatch& batch, std::size_t sample,
                                    const SamplingComponent& component);

/// Gives the query a caveat when its samples are worth fewer than `needed` independent draws.
void doubt_effective_size(SamplingQuery& query, double effective_size, double needed);

/// Adds to a standard error what samples cannot show: a state that none of `effective_size` draws
/// has may have up to 3 / `effective_size`, at 95% confidence.
double with_unseen_share(double variance, double effective_size);

}  // namespace bayes
