#pragma once

#include "data/numeric_table.hpp"
#include "structure/learn_structure.hpp"

namespace bayes {

/// `learn_structure` for unbinned numbers, by Fisher's z and the scores of linear Gaussian
/// families. Tests use the rows that are complete for them; scores use structural EM.
LearnedStructure learn_gaussian_structure(const NumericTable& table,
                                          const StructureOptions& options, Context& context);

}  // namespace bayes
