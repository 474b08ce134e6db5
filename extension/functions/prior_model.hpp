#pragma once

#include <memory>

#include "base/options.hpp"
#include "model/network.hpp"
#include "score/discrete_scorer.hpp"

namespace bayes::pg {

/// The model that the option `prior_model` names. Only `bde` takes the option, and it needs it.
std::shared_ptr<const Network> read_prior_model(Options& options, Score score, Context& context);

}  // namespace bayes::pg
