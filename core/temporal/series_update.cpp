#include "temporal/series_update.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learning/prepare/bin_summaries.hpp"
#include "learning/update/add_rows.hpp"
#include "parameters/update/continuation.hpp"
#include "temporal/forecaster_training.hpp"
#include "temporal/series_em.hpp"
#include "temporal/series_estimate.hpp"

namespace bayes {
namespace {

/// Gives `x[-1]` and `x[1]` what `x` has become. The calendar has no column, and stays as it was.
void follow_variables(const Slices& slices, std::vector<Variable>& variables) {
  for (VariableId node = 0; node < std::ssize(variables); ++node) {
    const VariableId own = slices.slot(node).variable;
    variables[node] = slices.is_calendar(own) ? slices.variable(own) : variables[own];
    variables[node].name = slices.variable(node).name;
  }
}

/// Whether most of the series begin at the step after the model's last.
bool continues_model(const Timeline& timeline, const Dynamics& dynamics) {
  if (!dynamics.latest || !timeline.clock.is_regular()) return false;
  const std::vector<CountedSteps> all = whole_series(timeline);
  return 2 * std::ranges::count_if(all,
                                   [&](const CountedSteps& own) {
                                     return timeline.steps_between(*dynamics.latest,
                                                                   timeline.times[own.first]) == 1;
                                   }) >
         std::ssize(all);
}

UpdatedVariables updated_variables(const Model& model, const Slices& slices,
                                   const Training& training, double decay, Context& context) {
  const Network& network = model.network;
  UpdatedVariables update = update_variables(model, training, decay, context);
  for (VariableId node = slices.size(); node < network.size(); ++node) {
    const VariableId own = slices.slot(node).variable;
    if (network.is_continuous(node) || can_change_states(network, node)) continue;
    std::vector<State> same(network.states(own));
    std::iota(same.begin(), same.end(), 0);
    update.variables[own] = network.variable(own);
    update.moves[own] = moves_to(same);
  }
  follow_variables(slices, update.variables);
  for (VariableId node = slices.size(); node < network.size(); ++node)
    update.moves[node] = update.moves[slices.slot(node).variable];
  return update;
}

}  // namespace

Model refit_dynamic(const Model& model, const SeriesRows& rows, const ParameterOptions& options,
                    Context& context) {
  Dynamics dynamics = model.dynamics.value();
  const Slices slices(model.network, dynamics);
  std::vector<Variable> variables = variables_of(model.network);
  warn_of_unseen_values(rows.table, variables, context);
  std::vector<std::uint32_t> all(rows.table.rows);
  std::iota(all.begin(), all.end(), 0);
  summarise_source(variables, {std::move(rows.select(all, context).table)}, context);
  for (VariableId id = 0; id < slices.size(); ++id)
    add_old_values(variables[id], slices.variable(id), state_weights(model, id), 0);
  follow_variables(slices, variables);

  const Dag& dag = model.network.dag();
  const Network blank = blank_network(variables, dag, context);
  const Slices form(blank, dynamics);
  const Series series(form, dynamics.clock, rows, context);
  const auto problem = [&](const ParameterOptions& with) {
    return make_problem(variables, dag, with, context);
  };
  FittedNetwork fitted = fit_series(
      {form, dynamics, series, whole_series(series.timeline), options, problem, &model.network},
      context);

  dynamics.order_by = rows.order_by;
  dynamics.group_by = rows.group_by;
  dynamics.clock = series.timeline.clock;
  dynamics.latest = std::ranges::max(series.timeline.times);
  dynamics.forecasters.clear();
  dynamics.smoothings.clear();
  fitted.report.merge(series_settings(rows, series.timeline, dynamics.lags));
  return {.network = std::move(fitted.network),
          .provenance = {.training_rows = static_cast<double>(rows.table.rows),
                         .target = model.provenance.target,
                         .origin = model.provenance.origin,
                         .settings = std::move(fitted.report)},
          .dynamics = std::move(dynamics)};
}

Model add_series_rows(const Model& model, const SeriesRows& rows, std::optional<double> since,
                      double decay, Context& context) {
  const Dynamics& dynamics = model.dynamics.value();
  const double last_old = std::nextafter(since.value_or(-HUGE_VAL), -HUGE_VAL);
  std::vector<std::uint32_t> new_rows;
  const RawColumn& times = rows.times();
  for_each_step(rows.table.rows, context, [&](std::size_t row) {
    if (times.number_at(row) > last_old) new_rows.push_back(static_cast<std::uint32_t>(row));
  });
  if (new_rows.empty()) return model;
  const Training training{std::move(rows.select(new_rows, context).table)};
  const UpdatedVariables update =
      updated_variables(model, Slices(model.network, dynamics), training, decay, context);
  warn_of_unseen_values(training.table, update.variables, context);

  const Network blank = blank_network(update.variables, model.network.dag(), context);
  const Slices form(blank, dynamics);
  const Series series(form, dynamics.clock, rows, context);
  std::vector<CountedSteps> counted = whole_series(series.timeline);
  for (CountedSteps& own : counted) own.history = series.timeline.steps_until(own.series, last_old);
  std::erase_if(counted, [](const CountedSteps& own) { return own.history == own.length; });
  const bool continues = !since && continues_model(series.timeline, dynamics);
  if (continues) {
    context.notice(
        "the series go on from the model's last step, and the step across that seam is not "
        "counted; to count it, pass some earlier rows too, and the first new time as since");
  }

  const ParameterOptions options = parameter_options_from(model.provenance.settings);
  const auto problem = [&](const ParameterOptions& with) {
    return continued_problem(model.network, update.variables, update.moves, decay, with, context);
  };
  // Without any new step, an estimate is the old one laid out for the new states.
  const Network guess = estimate_from_totals(form,
                                             continued_problem(model.network, update.variables,
                                                               update.moves, 1, options, context),
                                             FamilyTotals(blank, context), true, context)
                            .network;
  FittedNetwork fitted = fit_series(
      {form, dynamics, series, std::move(counted), options, problem, &guess, continues}, context);

  Model updated{
      .network = std::move(fitted.network), .provenance = model.provenance, .dynamics = dynamics};
  updated.provenance.training_rows =
      decay * model.provenance.training_rows + static_cast<double>(new_rows.size());
  for (const char* key : {"iterations", "converged"})
    updated.provenance.settings[key] = fitted.report.at(key);
  updated.provenance.settings.erase("log_likelihood");
  updated.dynamics.value().latest =
      std::max(dynamics.latest.value_or(-HUGE_VAL), std::ranges::max(series.timeline.times));
  update_forecasters(updated, series, static_cast<double>(new_rows.size()), decay, context);
  return updated;
}

}  // namespace bayes
