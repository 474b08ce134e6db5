#pragma once

#include <cstdint>
#include <vector>

#include "structure/search.hpp"

namespace bayes {

/// A set of variables, a bit each.
using VariableMask = std::uint32_t;

/// Ascending.
std::vector<VariableId> members_of(VariableMask mask);

struct ScoredParents {
  VariableMask parents;
  double score;
};

/// The parent sets within the constraints that score higher than all of their subsets, the best
/// first: no other can be needed by a best graph. Throws `limit_exceeded` when too many are left
/// after pruning.
std::vector<ScoredParents> useful_parent_sets(const SearchProblem& problem, VariableId child,
                                              Context& context);

}  // namespace bayes
