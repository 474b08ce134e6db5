#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "schema/variable.hpp"

namespace bayes {

/// A pass that yields no more counts than this costs little more than one that yields a few.
inline constexpr double cheap_cells = 2048;

/// The combinations of some variables' states, and of NULL where they have it.
double cells_among(std::span<const Variable> variables, std::span<const VariableId> members);

/// Families that one pass over the rows counts together.
struct FamilyGroup {
  /// Their positions.
  std::vector<int> families;
  /// All variables of those families, ascending.
  std::vector<VariableId> members;
};

/// Packs the families into few groups, for a source on which each pass is costly. A group has no
/// more cells than its largest family, or than `cheap_cells`.
std::vector<FamilyGroup> group_families(std::span<const Variable> variables,
                                        std::span<const std::vector<VariableId>> members,
                                        Context& context);

}  // namespace bayes
