#pragma once

#include <span>
#include <vector>

#include "inference/exact/component_plan.hpp"
#include "inference/exact/exact_options.hpp"
#include "inference/exact/plan_runner.hpp"

namespace bayes {

/// A bound plan and the states to run it for.
struct Task {
  const ComponentPlan* plan = nullptr;
  std::span<const State> states;
  /// Whether the plan leaves out the solver's cutset, and must be run for each of its cases.
  bool conditioned = false;
};

[[noreturn]] void throw_too_much_work(double operations, double limit);

/// Fits plans to the memory budget and the operation limit, by conditioning if it must, and runs
/// them. It owns the domains that they are made under.
class ComponentSolver {
 public:
  explicit ComponentSolver(const FactorGraph& graph)
      : domains(graph), planner(graph, domains), runner(graph, domains) {}

  /// Starts a query, whose plans count against one operation limit.
  void begin(const ExactOptions& options);
  /// Gives back the memory of a large query.
  void end();
  const ExactOptions& options() const { return options_; }
  void spend(double operations);

  /// Chooses the order of the planner's sketch. True when the plan then fits as it is.
  bool choose_order(Goal goal, Context& context);
  /// Binds the planner's plan, conditioning as the method or the memory budget demands, on
  /// variables that are not kept and, when it maximises, are selected.
  Task commit(const PlanRequest& request, Context& context, bool may_condition = true);
  /// `Planner::sketch`, `choose_order` and `commit`.
  Task prepare(const Component& component, const PlanRequest& request, Context& context);

  double log_total(const Task& task, Context& context);

  /// Calls `read(share)` after a run for each case of the cutset whose share of the total is not
  /// zero, and returns the log of the total.
  template <class Read>
  double solve(const Task& task, Goal goal, Context& context, Read read) {
    const double total = task.conditioned ? log_total(task, context) : 0;
    double case_total = log_zero;
    for_each_case(task, [&] {
      context.poll();
      if (total != log_zero)
        case_total = runner.run(*task.plan, task.states, pass_for(goal), context);
      if (case_total != log_zero) read(task.conditioned ? std::exp(case_total - total) : 1.0);
    });
    return task.conditioned ? total : case_total;
  }

  /// The cutset's variables are fixed during `visit`, and free afterwards.
  template <class Visit>
  void for_each_case(const Task& task, Visit visit) {
    if (!task.conditioned) return visit();
    first_case();
    do {
      visit();
    } while (next_case());
  }

  Domains domains;
  Planner planner;
  PlanRunner runner;

 private:
  struct Condition {
    int variable;
    std::vector<State> states;
    std::size_t place = 0;
  };

  ReturnPass pass_for(Goal goal) const;
  double operations_for(Goal goal) const;
  bool fits_memory(Goal goal, Context& context);
  void condition_on(int position);
  void cut_loops(const PlanRequest& request, Context& context);
  void cut_to_fit(const PlanRequest& request, Context& context);
  void first_case();
  bool next_case();

  ExactOptions options_;
  double spent_ = 0;
  std::vector<Condition> cutset_;
  double cases_ = 1;
  /// Covers the offsets of the leaves.
  Reservation memory_;
};

}  // namespace bayes
