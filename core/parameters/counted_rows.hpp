#pragma once

#include <functional>
#include <span>

#include "parameters/family_counts.hpp"
#include "parameters/fit.hpp"
#include "parameters/plan.hpp"

namespace bayes {

/// Rows that were counted where they lie. Only those with a NULL are known whole.
struct CountedRows {
  FamilyCounts complete;
  double complete_weight = 0;
  Dataset incomplete{};
};

/// Counts rows for a graph, once its variables are settled.
using RowCounter = std::function<CountedRows(std::span<const Variable>, const Dag&)>;

/// Whether neither the options nor their template give any variable a compact distribution.
bool asks_only_for_tables(const ParameterOptions& parameters);

/// Whether counted rows are enough to do as the options ask: estimate only tables, and not fill
/// NULLs with their columns' modes.
bool can_fit_counted(const ParameterOptions& options);

/// `fit_plan` for such rows. The complete ones join the plan's past.
FittedNetwork fit_counted(FitPlan& plan, const CountedRows& rows, Context& context);

}  // namespace bayes
