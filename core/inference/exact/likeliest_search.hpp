#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "inference/exact/component.hpp"

// The likeliest states of a small component, by depth-first branch and bound. The variables are set
// one after another, the best state first, and each factor is multiplied in at its last variable.
// No factor exceeds 1, so a branch is dropped once its product is below the best complete one.
//
// Real tables are peaked, so the first descent mostly ends the search. That takes less time than
// finding a plan in the cache. A search that goes on for long gives up, and leaves it to a plan.

namespace bayes {

class LikeliestSearch {
 public:
  static constexpr std::size_t most_variables = 12;

  explicit LikeliestSearch(const FactorGraph& graph) : graph_(&graph), depths_(graph.variables()) {}

  /// Writes the states and returns their weight, or gives up and writes nothing. Each variable of
  /// the component takes one of its first `allowed` states. `filled` may be the row itself.
  std::optional<double> fill(const Component& component, std::span<const int> allowed,
                             std::span<const State> row, std::span<State> filled);

 private:
  static constexpr int most_states = 16;
  static constexpr int none = -1;

  /// A factor, at the row's observed states.
  struct Term {
    const double* values;
    /// By depth.
    std::array<std::uint32_t, most_variables> strides;
    /// The next term that has the same last variable.
    int next;
  };

  bool list_terms(const Component& component, std::span<const State> row);
  void descend(std::size_t depth, double weight);

  const FactorGraph* graph_;
  /// Per variable of the graph.
  std::vector<std::uint8_t> depths_;
  std::vector<Term> terms_;
  /// These are by depth. The states below the current one are 0.
  std::span<const int> allowed_;
  std::array<int, most_variables> first_terms_{};
  std::array<std::uint32_t, most_variables> states_{};
  std::array<std::uint32_t, most_variables> best_states_{};
  double best_weight_ = 0;
  int descents_left_ = 0;
};

}  // namespace bayes
