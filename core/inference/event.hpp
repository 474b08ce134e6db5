#pragma once

#include <vector>

#include "inference/engine.hpp"

namespace bayes {

/// The variables that the evidence observes or weighs.
std::vector<VariableId> variables_in(const Evidence& evidence);

/// P(event | evidence). An event's likelihood gives, per state, the chance that the event holds.
double event_probability(Engine& engine, const Evidence& event, const Evidence& evidence,
                         Context& context, const ExactOptions& options = {});

}  // namespace bayes
