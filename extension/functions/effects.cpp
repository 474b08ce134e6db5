#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "causal/adjustment.hpp"
#include "effects/change.hpp"
#include "effects/design.hpp"
#include "effects/drift.hpp"
#include "effects/effect.hpp"
#include "functions/structure_arguments.hpp"
#include "functions/training_input.hpp"
#include "learning/prepare/column_notices.hpp"
#include "parameters/fit.hpp"
#include "pg/models/model_cache.hpp"

namespace bayes::pg {
namespace {

std::vector<std::string> confounders_in_model(Call& call) {
  const LoadedModel& model = *call.model();
  const Network& network = model.network();
  const VariableId cause = model.require_variable(call.text("cause"));
  const VariableId outcome = model.require_variable(call.text("outcome"));
  std::vector<std::string> names;
  for (const VariableId id : full_adjustment_set(model.model(), cause, outcome, call.context()))
    names.push_back(network.variable(id).name);
  const auto by = call.has("by") ? network.names().find(call.text("by")) : std::nullopt;
  if (by && (network.dag().has_path(cause, *by) || network.dag().has_path(outcome, *by))) {
    throw Error(ErrorKind::unsupported,
                fmt::format("in the model, {} follows from the cause or the outcome",
                            quote(call.text("by"))),
                "Segments must be settled before the cause is.");
  }
  call.context().notice(names.empty() ? "the model's graph needs no adjusting"
                                      : "adjusting for " + list_names(names, 30));
  return names;
}

/// Leaves out the columns that only `before` has, unless the call names them.
void keep_common_columns(TrainingInput& input, const Source& after) {
  std::erase_if(input.columns, [&](int column) {
    const std::string& name = input.source.columns()[column].name;
    if (after.names().find(name)) return false;
    if (std::ranges::count(input.entities.kept, name) > 0 || name == input.entities.group_by ||
        name == input.entities.order_by)
      throw Error(ErrorKind::unknown_name, fmt::format("after has no column {}", quote(name)));
    if (std::ranges::count(input.options.only_keys, name) == 0)
      input.options.ignored.push_back({name, "only in before"});
    return true;
  });
  for (const ColumnInfo& column : after.columns()) {
    if (input.options.listed.empty() && !input.source.names().find(column.name))
      input.options.ignored.push_back({column.name, "only in after"});
  }
}

std::optional<double> unless_nan(double number) {
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

}  // namespace

BN_FUNCTION(effect) {
  Context& context = call.context();
  std::vector<std::string> named{call.text("cause"), call.text("outcome")};
  if (call.has("adjust") && call.has("model")) {
    throw Error(ErrorKind::invalid_argument, "effect takes either adjust or model, not both",
                "A model only serves to choose the columns to adjust for.");
  }
  if (!call.has("adjust") && !call.has("model")) {
    throw Error(ErrorKind::invalid_argument, "effect needs either adjust or model",
                "List the columns that influence both the cause and the outcome, or pass adjust => "
                "'{}' if the cause was randomised.");
  }
  std::vector<std::string> confounders =
      call.has("model") ? confounders_in_model(call) : call.texts("adjust");
  // The entities' own column is read anyway, and may be no variable.
  const bool adjusts_for_key =
      std::erase_if(confounders, [&](const std::string& name) {
        return call.has("group_by") && fold(name) == fold(call.text("group_by"));
      }) > 0;
  named.insert(named.end(), confounders.begin(), confounders.end());
  if (call.has("by")) named.push_back(call.text("by"));
  Options options = call.options();
  const TrainingInput input(call, options, named, TrainingInput::Scope::only_needed,
                            TrainingInput::Keys::all);
  options.reject_unknown();
  const std::vector<std::string>& exact = input.options.needed;
  for (const std::string& name : {exact[0], exact[1]}) {
    if (std::ranges::count(exact, name) == 1) continue;
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("column {} occurs twice among cause, outcome, adjust and by", quote(name)));
  }
  RawTable table = input.source.read(input.columns, input.weight, context);
  find_entities(table,
                units_of_design(table, table.require(exact[0]), table.require(exact[1]),
                                input.options.only_keys, input.entities, context),
                context);
  announce_doubts(table, context);
  EffectRequest request{
      table.require(exact[0]), table.require(exact[1]), call.optional_text("state"), {}, {},
      input.options.seed};
  for (const std::string& name : std::span(exact).subspan(2, confounders.size())) {
    if (std::ranges::count(request.confounders, table.require(name)) == 0)
      request.confounders.push_back(table.require(name));
  }
  if (adjusts_for_key) request.confounders.push_back(table.require(call.text("group_by")));
  if (call.has("by")) request.by = table.require(exact.back());
  for (const auto& [segment, state, versus, estimate] : estimate_effects(table, request, context))
    call.add_row({segment, state, versus, estimate.effect, estimate.lower, estimate.upper,
                  estimate.p_value, estimate.overlap});
  return call.finish_rows();
}

BN_FUNCTION(explain_change) {
  Context& context = call.context();
  Options options = call.options();
  const StructureArguments structure(call, options);
  std::vector<std::string> named = structure.mentioned();
  named.push_back(call.text("outcome"));
  TrainingInput input(call, options, named);
  options.reject_unknown();
  const Source after(call.text("after"));
  keep_common_columns(input, after);
  auto [table, first_after] = input.source.read_before(after, input.columns, input.weight, context);
  if (first_after == 0 || first_after == table.rows)
    throw Error(ErrorKind::unusable_data,
                fmt::format("{} has no rows", first_after == 0 ? "before" : "after"));
  input.entities.is_thorough = false;
  find_entities(table, input.entities, context);
  const Prepared prepared = prepare(table, input.options, context);
  announce(prepared, table, context);
  const ChangeRequest request{
      first_after, table.require(input.options.needed.back()), call.optional_text("state"),
      structure.bind(prepared.names).constraints.list().tiers, input.options.seed};
  for (const Contribution& part : explain_change(table, prepared, request, context))
    call.add_row({part.variable, part.contribution, part.share, part.segment,
                  unless_nan(part.means[0]), unless_nan(part.means[1]), part.p_value});
  return call.finish_rows();
}

BN_FUNCTION(drift) {
  Context& context = call.context();
  const std::shared_ptr<LoadedModel> loaded = call.model();
  const Model& model = loaded->model();
  Source source(call.text("source"));
  Options options = call.options();
  EntityOptions entities = read_entity_arguments(call, source, options);
  options.reject_unknown();
  require_states(model.network, "bn.drift");
  const EntityOptions learned = entity_options_from(model.provenance.settings);
  if (!entities.group_by) entities.group_by = learned.group_by;
  entities.finds = entities.finds && learned.finds;
  entities.is_thorough = false;
  std::vector<int> columns =
      match_and_announce(source, variables_of(model.network), model, context);
  for (const IgnoredColumn& ignored : model.provenance.ignored) {
    const auto column = ignored.value.empty() ? std::nullopt : source.names().find(ignored.name);
    if (column && source.may_read(*column) && std::ranges::count(columns, *column) == 0)
      columns.insert(std::ranges::lower_bound(columns, *column), *column);
  }
  for (const int column : columns) entities.kept.push_back(source.columns()[column].name);
  add_entity_columns(columns, entities, source);
  add_likely_keys(columns, entities, call.optional_text("weight"), source);
  RawTable table = source.read(columns, call.optional_text("weight"), context);
  find_entities(table, entities, context);
  for (const Drift& drift : measure_drift(model, table, context))
    call.add_row({drift.variable, drift.distance, drift.p_value, drift.own_p_value});
  return call.finish_rows();
}

}  // namespace bayes::pg
