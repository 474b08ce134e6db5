#pragma once

#include <span>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "parameters/parameter_options.hpp"
#include "structure/learn_structure.hpp"

namespace bayes {

/// `learn_structure` on rows that may have NULLs, which are treated as `parameters.missing` says.
///
/// The EM methods alternate between completing the rows under the current network and searching on
/// the completed rows. Algorithms built on tests or on pairs need no completion: each of their
/// tests uses the rows that hold its variables.
LearnedStructure learn_structure_with_nulls(std::span<const Variable> variables,
                                            const Dataset& data, const StructureOptions& structure,
                                            const ParameterOptions& parameters, Context& context);

}  // namespace bayes
