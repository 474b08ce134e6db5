#pragma once

#include "learning/tuning/tuning_data.hpp"

namespace bayes {

/// The families that hold the target, chosen for the held-out likelihood of the target given all
/// else. Their members get new bins in `tuning_data`. Other variables have only their required
/// parents. Every row of `tuning_data` must have a target.
Dag tune_for_target(TuningData& tuning_data, VariableId target, const StructureOptions& structure,
                    Context& context);

}  // namespace bayes
