#pragma once

#include <span>
#include <vector>

#include "inference/exact/component_solver.hpp"
#include "inference/exact/exact_inference.hpp"
#include "inference/exact/likeliest_search.hpp"
#include "inference/exact/plan_cache.hpp"

namespace bayes {

/// Solves one component of a row at a time. Each solving call returns the log of the component's
/// weight.
class RowComponentSolver {
 public:
  /// It shares the finder and the solver with its driver.
  RowComponentSolver(const FactorGraph& graph, ComponentFinder& finder, ComponentSolver& solver,
                     Context& context);

  /// Starts on a row. Only the factors of `relevant` nodes count; all do when it is empty.
  void start(std::span<const State> row, std::span<const std::uint8_t> relevant) {
    row_ = row;
    relevant_ = relevant;
  }
  /// Moves to the component of a missing variable that is in no earlier component of this row.
  const Component& select(int member);

  double log_total(Context& context);
  /// `outputs` are per variable, and `counts` per factor; null where nothing is wanted.
  double add_marginals(std::span<double* const> outputs, Context& context);
  double add_counts(std::span<double* const> counts, double weight, Context& context);
  /// `selected` is per variable of the graph. `filled` may be the row itself. A draw fills every
  /// variable of the component, and restricts only the selected ones to the allowed states.
  double fill_likeliest(std::span<State> filled, std::span<const std::uint8_t> selected,
                        FillStates allowed, Context& context);
  double fill_random(std::span<State> filled, std::span<const std::uint8_t> selected,
                     FillStates allowed, Random& random, Context& context);

  /// Whether the component's marginals cost so much that it pays to split them by target.
  bool is_costly(Context& context);

  /// Writes the product of the relevant factors of `variable` for each of its states, normalised,
  /// and multiplies `total` by their sum. False when one of those factors has another missing
  /// variable.
  bool weigh_alone(int variable, std::span<double> weights, LogProduct& total, Context& context);

 private:
  struct Slice {
    int factor;
    std::uint32_t cell;
    std::uint32_t stride;
  };

  int allowed_states(int variable, std::span<const std::uint8_t> selected,
                     FillStates allowed) const;
  /// For a component of one variable.
  double weigh_single(int states, Context& context);
  /// A sparse factor at the first `states` states of `variable`; valid until the next call.
  std::span<const double> sparse_line(int factor, int variable, std::size_t states,
                                      Context& context);
  /// The weight of the fill, if the component is small, has nothing to sum out and is solved so.
  std::optional<double> search_likeliest(std::span<State> filled,
                                         std::span<const std::uint8_t> selected,
                                         FillStates allowed);
  bool reset_domains(std::span<const std::uint8_t> selected, FillStates allowed);
  /// A plan that serves every row with this component, unless it would be a large one.
  const ComponentPlan* shared_plan(const PlanRequest& request, FillStates allowed,
                                   Context& context);
  /// False when the component is impossible.
  bool narrow(std::span<const std::uint8_t> selected, FillStates allowed, Context& context);
  /// It has no plan when the component is impossible.
  Task prepare(const PlanRequest& request, FillStates allowed, Context& context);

  const FactorGraph* graph_;
  ComponentFinder& finder_;
  ComponentSolver& solver_;
  PlanCache cache_;
  LikeliestSearch search_;
  std::span<const State> row_;
  std::span<const std::uint8_t> relevant_;
  Component component_;
  std::vector<int> key_;
  std::vector<Slice> slices_;
  std::vector<double> weights_;
  SparseSlice sparse_slice_;
  /// 0, 1, 2 and so on.
  std::vector<State> first_states_;
  std::vector<double> line_;
};

}  // namespace bayes
