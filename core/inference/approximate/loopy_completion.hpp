#pragma once

#include "inference/approximate/belief_propagation.hpp"
#include "inference/approximate/sampling_components.hpp"

namespace bayes {

/// Runs loopy propagation, and sets `caveat` if it does not converge.
void propagate_loopy(BeliefMessages& messages, const LocalEvidence& evidence,
                     const ApproximateOptions& options, Caveat& caveat, Context& context);

/// Completes a component `count` times by decimation: fixes one variable by its belief, propagates
/// again, and so on. With `greedy`, the first takes the likeliest states instead of drawing them.
/// Every completion has a probability above 0.
ComponentDraws decimate(BeliefMessages& messages, const LocalEvidence& evidence,
                        const SamplingComponent& component, std::size_t count, bool greedy,
                        const ApproximateOptions& options, Caveat& caveat, Context& context);

}  // namespace bayes
