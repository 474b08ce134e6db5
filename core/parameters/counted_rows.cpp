#include "parameters/counted_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "parameters/cells.hpp"
#include "parameters/solution.hpp"

namespace bayes {
namespace {

void add_to_past(std::vector<double>& past, std::span<const double> more) {
  past.resize(more.size());
  std::ranges::transform(past, more, past.begin(), std::plus());
}

}  // namespace

bool asks_only_for_tables(const ParameterOptions& parameters) {
  const auto is_table = [](std::optional<DistributionKind> kind) {
    return kind.value_or(DistributionKind::table) == DistributionKind::table;
  };
  return (!parameters.template_network || has_only_tables(*parameters.template_network)) &&
         is_table(parameters.distribution) &&
         std::ranges::all_of(parameters.variables, [&](const auto& entry) {
           return is_table(entry.second.distribution);
         });
}

bool can_fit_counted(const ParameterOptions& options) {
  return asks_only_for_tables(options) && options.missing != Missing::mode;
}

FittedNetwork fit_counted(FitPlan& plan, const CountedRows& rows, Context& context) {
  if (rows.incomplete.rows == 0 || plan.options.missing == Missing::drop_rows) {
    if (rows.complete_weight == 0) {
      throw Error(ErrorKind::unusable_data, "every row has a NULL, so drop_rows leaves none",
                  "Use missing => 'em', which learns from incomplete rows.");
    }
    TrainingRows training(plan, rows.complete, context);
    return to_network(training, solve(training));
  }
  Reservation memory(context.memory());
  for (VariableId id = 0; id < plan.dag.size(); ++id) {
    context.poll();
    FamilyPlan& family = plan.families[id];
    if (family.is_fixed) continue;
    const std::span<const double> counts = rows.complete.table(id);
    memory.resize(static_cast<double>(memory.bytes() + 2 * counts.size_bytes()), "the counts");
    add_to_past(family.past_counts, counts);
    add_to_past(family.past_information, row_sums(counts, family.shape.states));
  }
  FittedNetwork fitted = fit_plan(plan, rows.incomplete, context);
  fitted.rows += rows.complete_weight;
  // It would be that of the incomplete rows alone.
  fitted.report.erase("log_likelihood");
  return fitted;
}

}  // namespace bayes
