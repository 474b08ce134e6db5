#pragma once

#include "learning/tuning/tuning_data.hpp"

namespace bayes {

/// The families that hold the target, and bins on the tuning data for their members, chosen for the
/// held-out likelihood of the target given all else. Other variables have only their required
/// parents. The tuning data's rows all have a target.
Dag tune_for_target(TuningData& tuning_data, VariableId target, const StructureOptions& structure,
                    Context& context);

}  // namespace bayes
