#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "graph/dag.hpp"

namespace bayes {

/// Nodes whose families one pass over the rows counts together.
struct FamilyGroup {
  std::vector<VariableId> nodes;
  /// All variables of those families, ascending.
  std::vector<VariableId> members;
};

/// Packs the families into few groups, for when each pass is dear. A group has no more cells than
/// its largest family, or than a small fixed number.
std::vector<FamilyGroup> group_families(std::span<const Variable> variables, const Dag& dag,
                                        Context& context);

}  // namespace bayes
