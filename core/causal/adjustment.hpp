#pragma once

#include <vector>

#include "base/context.hpp"
#include "model/model.hpp"

namespace bayes {

/// Every minimal set of variables that blocks the back-door paths from `cause` to `effect` and has
/// no hidden variable and no descendant of the cause. Each set is sorted by name; smaller sets
/// come first. One empty set means that nothing needs adjusting; no set, that nothing suffices.
///
/// Refuses what `intervene` refuses, and more than 10,000 sets.
std::vector<std::vector<VariableId>> adjustment_sets(const Model& model, VariableId cause,
                                                     VariableId effect, Context& context);

}  // namespace bayes
