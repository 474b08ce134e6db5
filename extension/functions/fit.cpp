#include "parameters/fit.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "decision/refitting.hpp"
#include "functions/parameter_arguments.hpp"
#include "functions/series_input.hpp"
#include "functions/training_input.hpp"
#include "learning/family_checks.hpp"
#include "learning/prepare/column_notices.hpp"
#include "learning/regressions/update_regression.hpp"
#include "learning/update/add_rows.hpp"
#include "pg/models/model_store.hpp"
#include "pg/sql_value.hpp"
#include "structure/arc_text.hpp"
#include "temporal/series_update.hpp"

namespace bayes::pg {
namespace {

using Need = RowSource::Need;

/// Every hidden variable as a parent of every column: a model of clusters.
Dag mixture_graph(std::span<const Variable> variables) {
  Dag dag(static_cast<int>(variables.size()));
  const auto is_hidden = [&](VariableId id) { return variables[id].is_hidden(); };
  for (VariableId parent = 0; parent < dag.size(); ++parent) {
    for (VariableId child = 0; is_hidden(parent) && child < dag.size(); ++child) {
      if (!is_hidden(child)) dag.add_arc(parent, child);
    }
  }
  return dag;
}

/// Whether a column's options need whole rows, and not just its own values.
bool needs_whole_rows(const ColumnOptions& asked) {
  return asked.is_hidden() ||
         (asked.method && (needs_target(*asked.method) || asked.method == CutMethod::hartemink));
}

Model fit_structure(Call& call, Options& options, ParameterOptions parameters) {
  const bool is_written = call.has("structure");
  const ArcList arcs = is_written ? parse_arcs(call.text("structure"), "structure") : ArcList();
  std::optional<DynamicOptions> dynamic = read_dynamic_arguments(call, options, arcs.names);
  TrainingInput input(
      call, options, columns_behind(arcs.names, dynamic.has_value()),
      is_written ? TrainingInput::Scope::only_needed : TrainingInput::Scope::all_columns);
  options.reject_unknown();
  const std::vector<ColumnOptions>& by_column = input.options.by_column;
  if (is_written ? input.entities.kept.empty()
                 : std::ranges::none_of(by_column, &ColumnOptions::is_hidden)) {
    throw Error(ErrorKind::invalid_argument, "fit needs a structure over columns, or a template",
                "Give arcs such as structure => 'a -> b, b -> c', or let bn.learn find them.");
  }
  apply_column_options(input.options, parameters);
  Context& context = call.context();
  if (dynamic) {
    dynamic->arcs = arcs;
    SeriesRows series = read_series(input, input.options, context);
    Model model = learn_dynamic(series, {.columns = input.options, .parameters = parameters},
                                *dynamic, context);
    model.provenance.source = call.text("source");
    return model;
  }
  const OpenTraining rows = input.open(std::ranges::any_of(by_column, needs_whole_rows) ? Need::rows
                                       : parameters.check_families ? Need::some_rows
                                                                   : Need::marginals,
                                       context);
  const Prepared prepared = prepare(rows.training.table, input.options, context);
  announce(prepared, rows.training.table, context);
  const Dag dag =
      is_written ? written_graph(arcs, prepared.names) : mixture_graph(prepared.variables);
  Model model =
      fit_model(prepared.variables, dag, prepared.data, rows.training, parameters, context);
  model.provenance.source = call.text("source");
  if (wants_family_checks(model.provenance))
    model.provenance.contradictions =
        check_families(model.network, rows.training.table, prepared.data, {}, context);
  return in_column_order(std::move(model), prepared);
}

void apply_template_options(const std::string& json, const Network& network,
                            ParameterOptions& parameters) {
  for (const ColumnOptions& asked : read_column_options(json)) {
    const std::string& name =
        network.variable(network.names().require(asked.name, "variable")).name;
    if (asked.kind || asked.fixes_bins() || asked.null_is_state || !asked.states.empty()) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("the template decides the states of {}", quote(name)),
                  "With a template, variables takes only \"prior\" and \"distribution\".");
    }
    parameters.variables[name] = asked.parameters;
  }
}

/// Opens a source for a model's variables, whose columns are at the given positions.
OpenTraining open_for_model(const Call& call, Source& source, std::vector<int> columns,
                            const Model& model, EntityOptions entities, Need need, Context& context,
                            bool may_be_empty) {
  const bool has_hidden = std::ssize(columns) < model.network.size();
  for (const int column : columns) entities.kept.push_back(source.columns()[column].name);
  if (const auto target = source.names().find(model.provenance.target)) {
    entities.target = source.columns()[*target].name;
  }
  add_entity_columns(columns, entities, source);
  add_likely_keys(columns, entities, call.optional_text("weight"), source);
  const auto seed = static_cast<std::uint64_t>(call.optional_integer("seed").value_or(0));
  return {{source, columns, call.optional_text("weight"), need, has_hidden},
          entities,
          seed,
          context,
          may_be_empty};
}

Model fit_template(Call& call, const Model& model, Options options, ParameterOptions parameters) {
  use_template(parameters, model);
  if (call.has("data")) {
    throw Error(ErrorKind::invalid_argument, "the template decides which variables are continuous",
                "Leave the argument data out.");
  }
  if (call.has("variables"))
    apply_template_options(call.text("variables"), model.network, parameters);
  if (call.has("lags"))
    throw Error(ErrorKind::invalid_argument, "the template decides the lags",
                "Leave the argument lags out.");
  Source source(call.text("source"));
  if (model.dynamics) {
    options.reject_unknown();
    const SeriesRows series = read_series(call, source, model);
    require_rows(series.table);
    Model fitted = refit_dynamic(model, series, parameters, call.context());
    fitted.provenance.source = call.text("source");
    return fitted;
  }
  EntityOptions entities = read_entity_arguments(call, source, options);
  options.reject_unknown();
  if (!entities.group_by)
    entities.group_by = entity_options_from(model.provenance.settings).group_by;
  Context& context = call.context();
  const OpenTraining rows =
      open_for_model(call, source, source.match(variables_of(model.network)), model, entities,
                     parameters.check_families && model.provenance.origin != GraphOrigin::predictive
                         ? Need::some_rows
                         : Need::marginals,
                     context, false);
  Model fitted =
      with_decisions_of(model, refit_model(model, rows.training, parameters, context), context);
  fitted.provenance.source = call.text("source");
  return fitted;
}

std::optional<double> read_since(const Call& call, const SeriesRows& series, const Source& source) {
  if (!call.has("since")) return std::nullopt;
  const SqlType type(source.sql_type(source.names().require(series.order_by, "column")));
  const SqlValue value = type.read(type.from_text(call.text("since")));
  const std::optional<double> since =
      value.text ? parse_value(trim(*value.text), series.times().info.type) : value.number;
  if (since && !std::isnan(*since)) return since;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("since is not a value of {}", quote(series.order_by)));
}

/// The rows were read for `before`, which another transaction may have replaced since.
void require_same_kind(const Model& latest, const Model& before) {
  if (latest.dynamics.has_value() != before.dynamics.has_value())
    throw Error(ErrorKind::wrong_object,
                "the model was replaced by one of another kind while the rows were read");
}

}  // namespace

BN_FUNCTION(fit) {
  ModelDestination destination(call);
  Options options = call.options();
  const ParameterOptions parameters = read_parameter_arguments(call, options);
  if (!call.has("template"))
    return call.result(destination.store(fit_structure(call, options, parameters)));
  if (call.has("structure")) {
    throw Error(ErrorKind::invalid_argument, "fit takes a structure or a template, not both");
  }
  const std::shared_ptr<LoadedModel> loaded = call.any_model("template");
  const auto refit = [&](const Model& model) {
    return fit_template(call, model, options, parameters);
  };
  const TableId table = call.table("template");
  if (destination.existing() != table)
    return call.result(destination.store(refit(loaded->model())));
  // A model that is its own template waits its turn like `add_rows`, and starts from the latest.
  update_model(table, call.context(), refit);
  return call.result(table);
}

BN_FUNCTION(add_rows) {
  const TableId table = call.table("model");
  const double decay = require_range("decay", call.optional_number("decay").value_or(1), 0, 1);
  expect_model_update(table);
  Source source(call.text("source"));
  Context& context = call.context();
  const std::shared_ptr<LoadedModel> loaded = call.any_model();
  if (loaded->model().dynamics) {
    const SeriesRows series = read_series(call, source, loaded->model());
    if (series.table.rows == 0) return call.result(table);
    const std::optional<double> since = read_since(call, series, source);
    update_model(table, context, [&](const Model& model) {
      require_same_kind(model, loaded->model());
      return add_series_rows(model, series, since, decay, context);
    });
    return call.result(table);
  }
  if (call.has("since"))
    throw Error(ErrorKind::invalid_argument, "since applies only to a dynamic model");
  EntityOptions entities = entity_options_from(loaded->model().provenance.settings);
  entities.announce = false;
  if (entities.weights_are_counts == false && !call.has("weight")) {
    context.warning("the model was learned from weighted rows, and each new row weighs 1",
                    "Pass weight to add rows on the same scale.");
  }
  const OpenTraining rows = open_for_model(
      call, source,
      match_and_announce(source, variables_of(loaded->network()), loaded->model(), context),
      loaded->model(), entities,
      may_have_regression(loaded->model()) || !loaded->model().rules.empty() ? Need::rows
      : wants_family_checks(loaded->model().provenance)                      ? Need::some_rows
                                                                             : Need::marginals,
      context, true);
  if (rows.training.table.source_weight() > 0) {
    update_model(table, context, [&](const Model& model) {
      require_same_kind(model, loaded->model());
      return with_decisions_of(model, add_rows(model, rows.training, decay, context), context);
    });
  }
  return call.result(table);
}

}  // namespace bayes::pg
