#pragma once

#include "learning/tuning/tuning_data.hpp"
#include "parameters/parameter_options.hpp"

namespace bayes {

/// Arcs that give held-out rows a high likelihood, within the constraints and the cell budget. The
/// variables get new bins in `tuning_data` to the same end. Those marked in `settled` keep their
/// bins.
Dag tune_joint(TuningData& tuning_data, const StructureOptions& structure,
               const std::vector<bool>& settled, const ParameterOptions& parameters,
               Context& context);

}  // namespace bayes
