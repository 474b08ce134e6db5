#pragma once

#include <span>
#include <vector>

#include "parameters/family_data.hpp"

namespace bayes {

struct StateShare {
  State state;
  double share = 1;
};

/// How a variable's states change: per old state, the new ones among which its rows divide. States
/// may merge and split.
using StateMoves = std::vector<std::vector<StateShare>>;

/// Each old state becomes the listed one, whole.
StateMoves moves_to(std::span<const State> states);

// In both, `moves` has an entry for each parent, then for the child.

/// A table over `from`, laid out for `to`.
std::vector<double> move_states(std::span<const double> cells, const FamilyShape& from,
                                const FamilyShape& to, std::span<const StateMoves> moves,
                                Context& context);

/// A combination may come out more than once.
FamilyCombinations move_states(const FamilyCombinations& rows, std::span<const StateMoves> moves,
                               Context& context);

}  // namespace bayes
