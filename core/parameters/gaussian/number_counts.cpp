#include "parameters/gaussian/number_counts.hpp"

#include <algorithm>

#include "base/tasks.hpp"
#include "data/counting/products.hpp"
#include "parameters/family_limits.hpp"
#include "parameters/missing/simple_completion.hpp"

namespace bayes {
namespace {

/// How many rows may be kept, in several copies while they are merged.
std::size_t most_kept_rows(const Dataset& rows, Context& context) {
  std::size_t bytes = 64;
  for (const Column& column : rows.columns) bytes += Column::bytes_per_row(column.states());
  return std::max<std::size_t>(context.memory().limit() / 10 / bytes, 1000);
}

}  // namespace

NumberCounts::NumberCounts(const FitProblem& problem, DesignEffects design, bool may_have_nulls,
                           Context& context)
    : problem_(problem),
      design_(std::move(design)),
      may_have_nulls_(may_have_nulls),
      memory_(context.memory()),
      moments_(problem.dag.size()),
      marginals_(problem.dag.size(), Moments::zeros(1, 1)),
      known_weights_(problem.dag.size()) {
  for (VariableId id = 0; id < problem.dag.size(); ++id) {
    if (!problem.variables[id].is_continuous()) continue;
    context.poll();
    continuous_.push_back(id);
    const auto& start = std::get<LinearGaussian>(problem.families[id].start.value());
    const std::size_t cells =
        start.intercepts.size() * Moments::cells_per_group(start.inputs() + 1);
    // Estimation holds a few copies.
    memory_.resize(static_cast<double>(memory_.bytes() + 4 * sizeof(double) * cells),
                   "the moments of families");
    moments_[id] = Moments::zeros(start.intercepts.size(), start.inputs() + 1);
  }
}

void NumberCounts::add_complete(const Dataset& rows, Context& context) {
  run_tasks(continuous_.size(), 4.0 * rows.rows * continuous_.size(), context,
            [&](std::size_t index, int) {
              const VariableId id = continuous_[index];
              const Moments more = moments_of_family(rows, family_of(problem_.dag, id), context);
              moments_[id].add(more);
              known_weights_[id] += more.pooled().weight();
            });
  if (!may_have_nulls_ || !rows.has_states()) return;
  Dataset states = merge_equal_rows(without_numbers(rows, context), context);
  const std::size_t most = most_kept_rows(states, context);
  complete_states_.add(std::move(states), most, context);
}

void NumberCounts::add(const Dataset& rows, Context& context) {
  if (!rows.has_nulls()) return add_complete(rows, context);
  add_complete(complete_rows(rows, context), context);
  Dataset incomplete = merge_equal_rows(complete_rows(rows, context, false), context);
  context.parallel_for(continuous_.size(), [&](std::size_t index, int) {
    const VariableId id = continuous_[index];
    marginals_[id].add(moments_of(incomplete, {&id, 1}, context));
    std::vector<VariableId> shown = family_of(problem_.dag, id);
    std::erase_if(
        shown, [&](VariableId member) { return problem_.variables[member].is_never_observed(); });
    known_weights_[id] += complete_weight(incomplete, shown, context);
  });
  incomplete_.add(std::move(incomplete), most_kept_rows(rows, context), context);
}

}  // namespace bayes
