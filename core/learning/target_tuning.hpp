#pragma once

#include "learning/workbench.hpp"

namespace bayes {

/// The families that hold the target, and bins on the workbench for their members, chosen for the
/// held-out likelihood of the target given all else. Other variables have only their required
/// parents. The workbench's rows all have a target.
Dag tune_for_target(Workbench& bench, VariableId target, const StructureOptions& structure,
                    Context& context);

}  // namespace bayes
