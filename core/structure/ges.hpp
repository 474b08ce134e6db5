#pragma once

#include "structure/search.hpp"

namespace bayes {

/// Greedy equivalence search (Chickering) over the classes that hold a graph within the
/// constraints. As in XGES (Nazaret and Blei), a deletion or reversal that improves the score goes
/// before any insertion. Throws `unsupported` for a score that differs within a class.
Dag greedy_equivalence_search(const SearchProblem& problem, Context& context);

}  // namespace bayes
