#pragma once

#include "score/independence.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// Max-min hill climbing (Tsamardinos, Brown and Aliferis): tests find each variable's possible
/// parents and children, and hill climbing chooses among them.
Dag max_min_hill_climb(const SearchProblem& problem, const IndependenceTester& tester,
                       const StructureOptions& options, Context& context);

}  // namespace bayes
