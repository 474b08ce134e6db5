#pragma once

#include <memory>
#include <span>

#include "base/context.hpp"
#include "model/network.hpp"
#include "score/discrete_scorer.hpp"

namespace bayes {

/// The prior of the `bde` score: `model`'s distribution over `variables`, matched by name and
/// label; none without a model. Throws unless it has each variable with the same states. The
/// context must outlive the result.
JointPrior joint_prior(std::shared_ptr<const Network> model, std::span<const Variable> variables,
                       Context& context);

}  // namespace bayes
