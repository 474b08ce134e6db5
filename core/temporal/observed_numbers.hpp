#pragma once

#include <vector>

#include "temporal/kalman_step.hpp"
#include "temporal/step_plan.hpp"
#include "temporal/step_tables.hpp"

namespace bayes {

/// Consecutive steps that have one plan.
struct StepRun {
  const StepPlan* plan;
  /// Those of the first step.
  StepValues values;
  std::size_t steps;
  /// The plan's workspace for one step after another.
  double* work;

  StepValues values_at(std::size_t step) const {
    return values + static_cast<std::ptrdiff_t>(step);
  }
  double* work_at(std::size_t step) const { return work + step * plan->workspace; }
  StepRun only(std::size_t step) const { return {plan, values_at(step), 1, work_at(step)}; }
};

/// The families of a group whose numbers are all known. They do not depend on the messages, so a
/// whole run of steps goes through each loop. For one thread.
class ObservedNumbers {
 public:
  explicit ObservedNumbers(const StepTables& tables) : tables_(tables) {}

  /// Finds the log-density of each case at each step.
  void weigh(const GaussianGroup& group, const StepRun& run);
  /// Adds to one of them, at `case * steps + step`.
  void add(std::size_t place, Density density);
  /// Writes them to the workspace, on the given scale and less each step's highest. That is added
  /// to the step's log-density.
  void write(const GaussianGroup& group, const StepRun& run, bool is_linear, double* log_densities);

  /// The workspace has the posterior of each case in place of its weight.
  void count(const GaussianGroup& group, const StepRun& run, FamilyTotals& totals);

 private:
  /// Calls `visit(first cell, first step, steps)` for each stretch in which the equation's known
  /// states stay the same and no value is lacking, with its numbers in `columns_`.
  template <class Visit>
  void for_each_stretch(const Equation& equation, const StepRun& run, const Visit& visit);

  const StepTables& tables_;
  /// By case, and then by step.
  std::vector<double> weights_;
  std::vector<int> point_masses_;
  std::vector<double> columns_;
  std::vector<double> by_step_;
  std::vector<double> means_;
  std::vector<double> products_;
};

/// A case whose posterior is smaller would only cost the moments their digits.
inline constexpr double least_counted_chance = 1e-100;

}  // namespace bayes
