#pragma once

#include <span>
#include <vector>

#include "inference/exact/component_solver.hpp"

namespace bayes {

struct RankedStates {
  /// One per selected variable, in the order of the component's.
  std::vector<State> states;
  /// Of the component's factors, with the other variables summed out.
  double log_weight = 0;
};

/// The `count` heaviest combinations of a component's selected variables, best first, without those
/// of weight zero. When summing the others out first is too costly, it searches by branch and
/// bound.
std::vector<RankedStates> rank_combinations(const FactorGraph& graph, ComponentSolver& solver,
                                            const Component& component,
                                            std::span<const std::uint8_t> selected,
                                            std::size_t count, Context& context);

}  // namespace bayes
