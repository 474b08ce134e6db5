#include "temporal/learn_dynamic.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "learning/prepare/bin_summaries.hpp"
#include "learning/prepare/column_notices.hpp"
#include "learning/prepare/written_values.hpp"
#include "schema/time_value.hpp"
#include "temporal/forecaster_training.hpp"
#include "temporal/lag_search.hpp"
#include "temporal/series_em.hpp"

namespace bayes {
namespace {

/// Whether no series has two values of the column, though some have one twice.
bool is_constant_in_series(const RawColumn& column, const Timeline& timeline, Context& context) {
  if (!column.unreadable.empty()) return false;
  bool repeats = false;
  for (std::size_t series = 0; series < timeline.series_count(); ++series) {
    std::optional<double> known;
    for (std::size_t step = timeline.starts[series]; step < timeline.starts[series + 1]; ++step) {
      context.poll_every(step);
      const std::uint32_t row = timeline.rows[step];
      if (row == Timeline::no_row || is_null_at(column, row)) continue;
      const double value = column.dense ? column.numbers[row] : column.codes.at(row);
      if (known.value_or(value) != value) return false;
      repeats = repeats || known;
      known = value;
    }
  }
  return repeats;
}

/// Returns their names. A constant has as many independent values as there are series.
std::set<std::string> mark_constants(RawTable& table, const Timeline& timeline, Context& context) {
  std::set<std::string> names;
  const std::size_t series = whole_series(timeline).size();
  for (RawColumn& column : table.columns) {
    if (series < 2 || !is_constant_in_series(column, timeline, context)) continue;
    names.insert(column.info.name);
    column.evidence = {
        .correlation = 1,
        .rank_correlation = 1,
        .values_per_weight = static_cast<double>(series) / static_cast<double>(table.rows),
        .names_entities = series >= fewest_entities && 2 * column.labels.size() > series};
  }
  return names;
}

void note_absent_weekends(const Timeline& timeline, Context& context) {
  constexpr std::size_t weekday = 1;
  constexpr State saturday = 5;
  constexpr std::size_t fewest_days = 21;
  if (!timeline.counts_days() || timeline.clock.step != seconds_per_day ||
      timeline.longest_series() < fewest_days)
    return;
  for (std::size_t step = 0; step < timeline.size(); ++step) {
    context.poll_every(step);
    if (timeline.rows[step] != Timeline::no_row &&
        calendar_part(weekday, timeline.calendar_time(timeline.times[step])) >= saturday)
      return;
  }
  context.notice(
      "no row is on a weekend, so Saturdays and Sundays count as unobserved steps; to let Monday "
      "follow Friday, pass options => '{\"clock\": \"rows\"}'");
}

void require_plain_names(const NameIndex& names) {
  for (const std::string& name : names.names()) {
    const std::optional<StepName> split = split_step_name(name);
    if (!is_calendar_name(name) && !(split && names.find(split->variable))) continue;
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("in a dynamic model, {} names a step or the calendar, and cannot be a column",
                    quote(name)),
        "Rename it with AS, or exclude it.");
  }
}

/// The window's variables that have a use, and their starts.
struct StepGraph {
  std::vector<Variable> variables;
  Dag dag;
};

StepGraph with_starts(const Window& window, const Dag& found) {
  std::vector<Variable> variables;
  std::vector<VariableId> places(found.size(), -1);
  std::vector<std::vector<VariableId>> families;
  for (VariableId id = 0; id < found.size(); ++id) {
    const bool is_given = id >= window.own_size() || is_calendar_name(window.variables[id].name);
    if (is_given && found.children(id).empty() && found.parents(id).empty()) continue;
    places[id] = static_cast<VariableId>(variables.size());
    variables.push_back(window.variables[id]);
    families.push_back(found.parents(id));
  }
  // A new start begins wherever one more parent has a past.
  for (VariableId id = 0; id < window.own_size(); ++id) {
    std::set<int> lags{0};
    for (const VariableId parent : found.parents(id)) lags.insert(window.slots[parent].lag);
    lags.erase(std::prev(lags.end()));
    for (const int lag : lags) {
      variables.push_back(window.variables[id]);
      variables.back().name = name_at_step(window.variables[id].name, lag + 1);
      families.push_back(found.parents(id));
      std::erase_if(families.back(),
                    [&](VariableId parent) { return window.slots[parent].lag > lag; });
    }
  }
  Dag dag(static_cast<int>(variables.size()));
  for (VariableId child = 0; child < dag.size(); ++child) {
    for (const VariableId parent : families[child]) dag.add_arc(places[parent], child);
  }
  return {std::move(variables), std::move(dag)};
}

Window window_for(const Prepared& prepared, const std::set<std::string>& constants,
                  const RawTable& table, const Timeline& timeline, int lags) {
  std::vector<Variable> variables = prepared.variables;
  for (std::size_t id = 0; id < variables.size(); ++id) {
    if (variables[id].codec.follows_values) record_chosen_shares(variables[id]);
    if (!variables[id].is_hidden())
      note_written_values(variables[id], table.columns[prepared.columns[id]], table);
  }
  std::ranges::move(calendar_for(timeline), std::back_inserter(variables));
  std::vector<bool> is_constant;
  is_constant.reserve(variables.size());
  for (const Variable& variable : variables)
    is_constant.push_back(constants.contains(variable.name));
  return {std::move(variables), std::move(is_constant), lags};
}

Model estimate_dynamic(const StepGraph& graph, const Dynamics& dynamics, const SeriesRows& rows,
                       Timeline timeline, ParameterOptions options, Context& context) {
  const Network blank = blank_network(graph.variables, graph.dag, context);
  const Slices form(blank, dynamics);
  for (VariableId node = form.size(); node < blank.size(); ++node) {
    const auto asked = options.variables.find(form.variable(form.slot(node).variable).name);
    if (asked != options.variables.end())
      options.variables[blank.variable(node).name].prior = asked->second.prior;
  }
  const Series series(form, std::move(timeline), rows, context);
  const auto problem = [&](const ParameterOptions& with) {
    return make_problem(graph.variables, graph.dag, with, context);
  };
  FittedNetwork fitted = fit_series(
      {form, dynamics, series, whole_series(series.timeline), options, problem}, context);
  fitted.report["seed"] = static_cast<double>(static_cast<std::int64_t>(options.seed));
  return {std::move(fitted.network),
          {.training_rows = static_cast<double>(rows.table.rows),
           .settings = std::move(fitted.report)}};
}

}  // namespace

Model learn_dynamic(SeriesRows& rows, const LearnOptions& options, const DynamicOptions& dynamic,
                    Context& context) {
  Timeline timeline(rows, dynamic.clock, context);
  if (timeline.longest_series() < 2) {
    throw Error(ErrorKind::unusable_data,
                "no series has two rows, so nothing shows how a step follows another",
                "group_by names the key of a series, and order_by the time within it.");
  }
  const std::set<std::string> constants = mark_constants(rows.table, timeline, context);
  Prepared prepared = prepare(rows.table, options.columns, context);
  prepared.data = {};
  require_plain_names(prepared.names);
  if (options.announce) announce(prepared, rows.table, context);
  if (options.announce && dynamic.clock.kind == ClockKind::unknown)
    note_absent_weekends(timeline, context);
  const Window window = window_for(prepared, constants, rows.table, timeline, dynamic.lags);

  Dynamics dynamics{.lags = dynamic.lags,
                    .order_by = rows.order_by,
                    .group_by = rows.group_by,
                    .clock = timeline.clock,
                    .latest = std::ranges::max(timeline.times),
                    .horizon = dynamic.horizon};
  for (VariableId id = 0; id < window.own_size(); ++id) {
    if (window.is_constant[id]) dynamics.constants.push_back(window.variables[id].name);
  }
  Settings settings = series_settings(rows, timeline, dynamic.lags);

  Dag found;
  bool wants_forecasters = false;
  if (dynamic.arcs) {
    found = dynamic.arcs->names.empty() ? hidden_markov_graph(window)
                                        : written_graph(*dynamic.arcs, window.names);
  } else {
    StructureOptions structure = options.structure(window.names);
    structure.target = prepared.target;
    settings["algorithm"] = std::string(name_of(structure.algorithm, algorithms));
    wants_forecasters = options.wants_regressions && structure.algorithm == Algorithm::automatic &&
                        !options.score_is_named;
    Steps steps = read_steps(std::span(window.variables).first(window.own_size()), rows.table,
                             timeline, context);
    fill_constants(steps, window.variables, window.is_constant, timeline, context);
    found = search_lags(window, steps, timeline, std::move(structure), options.parameters, context);
  }

  Model model = estimate_dynamic(with_starts(window, found), dynamics, rows, std::move(timeline),
                                 options.parameters, context);
  // The calendar and the steps stay behind the columns.
  while (std::ssize(prepared.columns) < model.network.size())
    prepared.columns.push_back(std::ranges::max(prepared.columns) + 1);
  model = in_column_order(std::move(model), prepared);
  model.provenance.origin = dynamic.arcs ? GraphOrigin::given : GraphOrigin::learned;
  model.provenance.settings.merge(settings);
  model.dynamics = std::move(dynamics);
  if (wants_forecasters) add_forecasters(model, rows, options.parameters.seed, context);
  return model;
}

}  // namespace bayes
