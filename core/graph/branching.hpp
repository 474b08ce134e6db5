#pragma once

#include <functional>
#include <vector>

#include "base/context.hpp"
#include "schema/variable.hpp"

namespace bayes {

inline constexpr VariableId no_parent = -1;

/// Each node's parent, or `no_parent`, in the directed forest of the greatest weight (Chu, Liu and
/// Edmonds), in quadratic time. `weight(parent, child)` is minus infinity for an arc that may not
/// be used, and `weight(no_parent, child)` is the worth of being a root. Some forest must be
/// possible.
std::vector<VariableId> maximum_branching(
    int size, const std::function<double(VariableId, VariableId)>& weight, Context& context);

}  // namespace bayes
