#pragma once

#include <vector>

#include "base/context.hpp"
#include "conditional/decision_graph.hpp"

namespace bayes {

/// Splits that lead to the same leaves as the graph's, but test no parent twice on one path, so
/// that the branches along a path are independent events. Grows `memory` by their size.
std::vector<DecisionGraph::Split> splits_without_repeated_tests(const DecisionGraph& graph,
                                                                std::size_t parents,
                                                                Reservation& memory,
                                                                Context& context);

}  // namespace bayes
