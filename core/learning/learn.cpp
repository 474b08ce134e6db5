#include "learning/learn.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "graph/hybrid_cells.hpp"
#include "learning/columns/rule_search.hpp"
#include "learning/discovery/discover.hpp"
#include "learning/discovery/joint_prior.hpp"
#include "learning/discovery/structural_em.hpp"
#include "learning/family_checks.hpp"
#include "learning/prepare/column_notices.hpp"
#include "learning/regressions/add_regression.hpp"
#include "learning/regressions/column_regressions.hpp"
#include "learning/tuning/large_categories.hpp"
#include "learning/tuning/tuning.hpp"
#include "parameters/fit.hpp"

namespace bayes {
namespace {

/// Mixed data bins the numbers that the tiers put before a category, so that they can be its
/// parents. Returns their names.
std::vector<std::string> bin_early_numbers(PrepareOptions& columns, const Prepared& prepared,
                                           const Constraints& constraints) {
  std::vector<std::string> names;
  if (columns.data != DataKind::mixed) return names;
  for (const VariableId id : numbers_before_categories(prepared.variables, constraints)) {
    const std::string& name = prepared.variables[id].name;
    auto asked = std::ranges::find(columns.by_column, name, &ColumnOptions::name);
    if (asked == columns.by_column.end())
      asked = columns.by_column.insert(asked, ColumnOptions{name});
    if (asked->kind) continue;
    asked->kind = VariableKind::binned;
    names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

/// Tuning scores families as the `auto` prior estimates their tables, so it applies only where the
/// search, the score, the prior and the kinds of distribution all have their defaults.
bool should_tune(const Prepared& prepared, const StructureOptions& structure,
                 const LearnOptions& options) {
  const ParameterOptions& parameters = options.parameters;
  const auto is_hidden = [](const Variable& variable) { return variable.is_hidden(); };
  const bool infers_nulls =
      parameters.missing != Missing::drop_rows && parameters.missing != Missing::mode;
  return structure.algorithm == Algorithm::automatic && !options.score_is_named &&
         !prepared.data.has_numbers() && parameters.prior == Prior::back_off &&
         !parameters.prior_strength && !parameters.distribution &&
         std::ranges::none_of(prepared.variables, is_hidden) &&
         (infers_nulls || !prepared.data.has_nulls());
}

Dag search_as_named(const Prepared& prepared, StructureOptions structure,
                    const LearnOptions& options, Context& context) {
  const std::vector<int> states = prepared.data.state_counts();
  structure = for_variables(std::move(structure), prepared.variables, options.parameters, true);
  structure.budget.cells_of = [&](const Dag& dag) { return hybrid_cells(dag, states, context); };
  structure.score.prior = joint_prior(options.prior_model, prepared.variables, context);
  Dag dag = learn_structure_with_nulls(prepared.variables, prepared.data, structure,
                                       options.parameters, context)
                .dag;
  const double cells = options.announce ? structure.budget.cells_of(dag) : 0;
  if (cells > structure.budget.max_cells) {
    context.warning(
        fmt::format(
            "exact inference on this graph needs {:.3g} cells, more than max_cells ({:.3g})", cells,
            structure.budget.max_cells),
        "Queries with little evidence may be slow or refused. Set max_parents, or use the "
        "algorithm \"auto\".");
  }
  return dag;
}

Settings describe_search(const StructureOptions& structure, bool tuned) {
  Settings settings{{"algorithm", std::string(name_of(structure.algorithm, algorithms))}};
  if (uses_score(structure.algorithm)) {
    settings["score"] = std::string(tuned ? "held_out" : name_of(structure.score.kind, scores));
  }
  return settings;
}

}  // namespace

Model learn(const Training& training, const LearnOptions& options, Context& context) {
  const RawTable& table = training.table;
  if (table.sampling && options.announce) {
    context.notice(
        fmt::format("bins and arcs come from a sample of {} rows, and probabilities from {}",
                    table.rows, training.source->describe()));
  }
  PrepareOptions columns = options.columns;
  Prepared prepared = prepare(table, columns, context);
  if (options.announce) announce(prepared, table, context);
  StructureOptions structure = options.structure(prepared.names);
  structure.target = prepared.target;
  if (const auto early = bin_early_numbers(columns, prepared, structure.constraints);
      !early.empty()) {
    if (options.announce)
      context.notice("binned, since tiers put them before a category: " + list_names(early));
    prepared = {};
    prepared = prepare(table, columns, context);
  }

  const bool tuned = should_tune(prepared, structure, options);
  ParameterOptions parameters = options.parameters;
  Dag dag;
  if (tuned) {
    dag = tune(table, prepared, columns, structure, parameters, context);
    for (const VariableId child :
         link_large_categories(dag, prepared, structure, parameters, context)) {
      parameters.variables[prepared.variables[child].name].distribution = DistributionKind::sparse;
    }
  } else {
    if (prepared.target && !options.prior_model && !prepared.data.has_numbers())
      supervise_bins(table, prepared, columns, context);
    dag = search_as_named(prepared, structure, options, context);
  }
  Model model = fit_model(prepared.variables, dag, prepared.data, training, parameters, context);
  if (tuned) {
    model.rules = find_rules(table, prepared.columns, context);
    std::erase_if(model.rules,
                  [&](const Rule& rule) { return !fits_network(rule, model.network); });
  }
  if (tuned && options.wants_regressions) {
    const auto fit = [&](const Dataset& rows) {
      return fit_parameters(prepared.variables, dag, rows, for_folds(parameters), context).network;
    };
    const FoldFitter fit_fold = fold_fitter(prepared.data, fit, context);
    if (prepared.target) {
      add_regression(model, *prepared.target, table, fit_fold, nullptr, parameters.seed, context);
    } else {
      add_column_regressions(model, table, fit_fold, parameters.seed, context);
    }
    model.provenance.settings["regressions"] = true;
  }
  const bool predictive = (tuned && prepared.target) ||
                          structure.algorithm == Algorithm::naive_bayes ||
                          structure.algorithm == Algorithm::tan;
  Provenance& provenance = model.provenance;
  provenance.origin = predictive ? GraphOrigin::predictive : GraphOrigin::learned;
  provenance.fixed_arcs = structure.constraints.fixed_arcs(dag);
  for (const std::vector<VariableId>& tier : structure.constraints.list().tiers)
    provenance.tiers.push_back(gathered(prepared.names.names(), tier));
  provenance.settings.merge(describe_search(structure, tuned));
  if (wants_family_checks(provenance))
    provenance.contradictions =
        check_families(model.network, table, prepared.data, structure.constraints, context);
  return in_column_order(std::move(model), prepared);
}

}  // namespace bayes
