#pragma once

#include <vector>

#include "structure/search.hpp"

namespace bayes {

/// For each child some possible parents, ascending.
using CandidateLists = std::vector<std::vector<VariableId>>;

/// Adds to each child's list its near relatives in `dag`, and the `count` variables
/// that would improve its family most; and the child to theirs. Only allowed parents are added.
void add_likely_parents(const SearchProblem& problem, const Dag& dag, int count,
                        CandidateLists& lists, Context& context);

/// The lists for a search that is about to leave `problem.start`: what is likely there, and what is
/// likely when there are no arcs but the required ones.
CandidateLists likely_parents(const SearchProblem& problem, int count, Context& context);

}  // namespace bayes
