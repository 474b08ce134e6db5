#pragma once

#include "inference/approximate/belief_propagation.hpp"
#include "inference/approximate/sampling_parts.hpp"

namespace bayes {

/// Runs loopy propagation, and sets `caveat` if it does not converge.
void propagate_loopy(BeliefMessages& messages, const LocalEvidence& evidence,
                     const ApproximateOptions& options, Caveat& caveat, Context& context);

/// Completes a part `count` times by decimation: fixes one variable by its belief, propagates
/// again, and so on. With `greedy`, the first takes the likeliest states instead of drawing them.
/// Every completion has a probability above 0.
PartDraws decimate(BeliefMessages& messages, const LocalEvidence& evidence,
                   const SamplingPart& part, std::size_t count, bool greedy,
                   const ApproximateOptions& options, Caveat& caveat, Context& context);

}  // namespace bayes
