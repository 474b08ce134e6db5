#include "functions/sharded_training.hpp"

#include <fmt/core.h>

#include "parameters/update.hpp"

namespace bayes::pg {
namespace {

Model recount_on_shards(Model model, Shards& shards, const ParameterOptions& options,
                        Context& context) {
  const std::vector<Variable> variables = variables_of(model.network);
  const Dag& dag = model.network.dag();
  FitPlan plan = make_plan(variables, dag, options, context);
  FittedNetwork fitted = fit_counted(plan, shards.count(variables, dag, options), context);
  Provenance& provenance = model.provenance;
  provenance.training_rows = fitted.rows;
  provenance.settings.erase("log_likelihood");
  fitted.report.merge(provenance.settings);
  provenance.settings = std::move(fitted.report);
  return {std::move(fitted.network), std::move(provenance)};
}

/// For what counts cannot serve: the distinct rows, if they are few.
std::optional<Model> model_from_distinct_rows(
    Shards& shards, const std::string& reason,
    const std::function<Model(const RawTable&)>& make_model, Context& context) {
  if (const std::optional<RawTable> rows = shards.distinct_rows()) return make_model(*rows);
  announce_full_scan(reason, context);
  return std::nullopt;
}

constexpr const char* needs_whole_rows_reason =
    "hidden variables, compact distributions and missing => 'mode' need whole rows";

}  // namespace

std::optional<Model> model_from_shards(const SourceColumns& input, const Training& training,
                                       Context& context) {
  std::optional<Shards> shards = Shards::of(input.source, input.columns, input.weight, context);
  if (!shards) return std::nullopt;
  const ParameterOptions& options = training.parameters;
  const auto columns =
      training.variables.empty() ? shards->columns() : shards->columns_of(training.variables);
  if (training.has_hidden_variables || !columns || !can_fit_counted(options)) {
    return model_from_distinct_rows(*shards, needs_whole_rows_reason, training.make_model, context);
  }
  if (!training.relates_columns) {
    if (const std::optional<RawTable> marginals = shards->marginals(*columns)) {
      return recount_on_shards(training.make_model(*marginals), *shards, options, context);
    }
  }
  if (const std::optional<RawTable> rows = shards->distinct_rows())
    return training.make_model(*rows);

  const RawTable sample = shards->sample(options.seed);
  context.notice(
      fmt::format("bins and arcs come from a sample of {} distinct rows, and "
                  "probabilities from all {:.0f} rows on the shards",
                  sample.rows, shards->total_weight()));
  Model model = training.make_model(sample);
  model.provenance.settings["sample_rows"] = static_cast<double>(sample.rows);
  return recount_on_shards(std::move(model), *shards, options, context);
}

std::optional<Model> add_rows_from_shards(const Model& model, Shards& shards, double decay,
                                          Context& context) {
  const auto add_whole_rows = [&](const RawTable& rows) {
    return add_rows(model, rows, decay, context);
  };
  const ParameterOptions options = parameter_options_from(model.provenance.settings);
  const auto columns = shards.columns_of(variables_of(model.network));
  if (!columns || !has_only_tables(model.network) || !can_fit_counted(options)) {
    return model_from_distinct_rows(shards, needs_whole_rows_reason, add_whole_rows, context);
  }
  const std::optional<RawTable> marginals = shards.marginals(*columns);
  if (!marginals) {
    return model_from_distinct_rows(shards, "a column has too many distinct values to count",
                                    add_whole_rows, context);
  }
  return add_rows(model, *marginals, decay, context,
                  [&](std::span<const Variable> variables, const Dag& dag) {
                    return shards.count(variables, dag, options);
                  });
}

}  // namespace bayes::pg
