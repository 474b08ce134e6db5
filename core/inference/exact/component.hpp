#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inference/exact/factor_graph.hpp"

namespace bayes {

/// One flag per node or variable.
using Flags = std::vector<std::uint8_t>;

/// Unobserved variables that factors connect, and all relevant factors that hold one of them.
/// Several components that are to share one plan may be gathered in one of these.
struct Component {
  std::vector<int> variables;
  std::vector<int> factors;
  bool has_zeros = false;

  void clear() {
    variables.clear();
    factors.clear();
    has_zeros = false;
  }
};

/// Finds the components into which observations cut a factor graph.
class ComponentFinder {
 public:
  explicit ComponentFinder(const FactorGraph& graph)
      : graph_(&graph), variable_marks_(graph.variables(), 0), factor_marks_(graph.factors(), 0) {}

  /// Forgets what has been found.
  void restart() { ++mark_; }
  bool found_variable(int variable) const { return variable_marks_[variable] == mark_; }
  bool found_factor(int factor) const { return factor_marks_[factor] == mark_; }

  /// Adds all that is connected to `seed`, which is unobserved and has not been found. Only the
  /// factors of `relevant` nodes count; all do when it is empty.
  void add(int seed, std::span<const State> states, std::span<const std::uint8_t> relevant,
           Component& component) {
    std::size_t next = component.variables.size();
    add_variable(seed, component);
    for (; next < component.variables.size(); ++next) {
      for (const int index : graph_->factors_with(component.variables[next])) {
        const FactorGraph::Factor& factor = graph_->factor(index);
        if (found_factor(index) || (!relevant.empty() && relevant[factor.owner] == 0)) continue;
        factor_marks_[index] = mark_;
        component.factors.push_back(index);
        component.has_zeros |= factor.has_zeros;
        for (const auto& member : graph_->members(index)) {
          if (state_in(states, member.variable) == unobserved && !found_variable(member.variable)) {
            add_variable(member.variable, component);
          }
        }
      }
    }
  }

  /// An unobserved variable of an incomplete factor.
  int seed_of(int factor, std::span<const State> states) const {
    const FactorGraph::Member* member = graph_->members(factor).data();
    while (state_in(states, member->variable) != unobserved) ++member;
    return member->variable;
  }

 private:
  void add_variable(int variable, Component& component) {
    variable_marks_[variable] = mark_;
    component.variables.push_back(variable);
  }

  const FactorGraph* graph_;
  std::uint64_t mark_ = 1;
  std::vector<std::uint64_t> variable_marks_;
  std::vector<std::uint64_t> factor_marks_;
};

}  // namespace bayes
