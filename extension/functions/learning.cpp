#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "functions/parameter_arguments.hpp"
#include "functions/prior_model.hpp"
#include "functions/series_input.hpp"
#include "functions/structure_arguments.hpp"
#include "functions/training_input.hpp"
#include "learning/evaluation/cross_validation.hpp"
#include "parameters/fit.hpp"
#include "pg/models/model_store.hpp"
#include "temporal/forecast_evaluation.hpp"
#include "temporal/steps.hpp"

namespace bayes::pg {
namespace {

/// Everything that `learn` is told, checked before a row is read.
struct LearnRequest {
  explicit LearnRequest(Call& call)
      : options(call.options()),
        structure(call, options),
        dynamic(read_dynamic_arguments(call, options, structure.mentioned())),
        input(call, options, columns_behind(structure.mentioned(), dynamic.has_value())) {
    input.entities.is_thorough = structure.unbound().algorithm == Algorithm::automatic;
    learning.columns = input.options;
    learning.structure = [this](const NameIndex& names) { return structure.bind(names); };
    learning.prior_model =
        read_prior_model(options, structure.unbound().score.kind, call.context());
    learning.parameters = read_parameter_arguments(call, options);
    learning.score_is_named = structure.names_score() || structure.unbound().score.arc_penalty > 0;
    learning.wants_regressions = options.boolean("regressions").value_or(true);
    apply_column_options(input.options, learning.parameters);
    options.reject_unknown();
  }

  Options options;
  StructureArguments structure;
  std::optional<DynamicOptions> dynamic;
  TrainingInput input;
  LearnOptions learning;
};

Datum return_metrics(Call& call, const std::vector<Metric>& metrics) {
  for (const Metric& metric : metrics) call.add_row({metric.name, metric.value, metric.baseline});
  return call.finish_rows();
}

}  // namespace

BN_FUNCTION(learn) {
  Context& context = call.context();
  ModelDestination destination(call);
  LearnRequest request(call);
  const auto learn_series = [&] {
    SeriesRows rows = read_series(request.input, request.learning.columns, context);
    return learn_dynamic(rows, request.learning, request.dynamic.value(), context);
  };
  Model model = request.dynamic ? learn_series()
                                : learn(request.input.open(RowSource::Need::rows, context).training,
                                        request.learning, context);
  model.provenance.source = call.text("source");
  return call.result(destination.store(std::move(model)));
}

BN_FUNCTION(cross_validate) {
  const auto folds = static_cast<int>(
      require_range("folds", call.optional_number("folds").value_or(5), 2, max_folds));
  LearnRequest request(call);
  if (request.dynamic) {
    const SeriesRows rows = read_series(request.input, request.learning.columns, call.context());
    return return_metrics(call, cross_validate_dynamic(rows, folds, request.learning,
                                                       *request.dynamic, call.context()));
  }
  return return_metrics(
      call, cross_validate(request.input.read(call.context()), folds,
                           request.input.entities.order_by, request.learning, call.context()));
}

BN_FUNCTION(evaluate) {
  const std::shared_ptr<LoadedModel> loaded = call.any_model();
  const Model& model = loaded->model();
  const auto target = call.has("target")
                          ? loaded->require_variable(call.text("target"))
                          : model.network.names().find_exact(model.provenance.target);
  Source source(call.text("source"));
  Context& context = call.context();
  if (model.dynamics) {
    const Slices slices(model.network, *model.dynamics);
    if (target) require_step_variable(*loaded, slices, model.network.variable(*target).name);
    const SeriesRows rows = read_series(call, source, model);
    require_rows(rows.table);
    warn_of_unseen_values(rows.table, variables_of(slices), context);
    ForecastEvaluation evaluation;
    evaluation.add(model, target, rows, context);
    return return_metrics(call, evaluation.metrics());
  }
  const std::vector<int> columns =
      match_and_announce(source, variables_of(model.network), model, context);
  Evaluation evaluation;
  const std::vector<std::string> unseen = evaluation.add(
      model, target, source.read(columns, call.optional_text("weight"), context), context);
  if (!unseen.empty()) {
    context.warning("the model has not seen some values of " + list_names(unseen),
                    "They count as unobserved, and in the target as wrong predictions.");
  }
  return return_metrics(call, evaluation.metrics());
}

BN_FUNCTION(thresholds) {
  constexpr int listed_thresholds = 100;
  const std::shared_ptr<LoadedModel> loaded = call.model();
  const VariableId target = loaded->require_target(call.optional_text("target"), "target");
  require_states(loaded->network().variable(target), "bn.thresholds");
  const std::string label = call.text("state");
  const State state = loaded->matcher(target).require(label);
  Source source(call.text("source"));
  // Nothing is learned or held out, so each row is flagged alone whatever its entity and time.
  for (const char* argument : {"group_by", "order_by"}) {
    if (call.has(argument)) source.names().require(call.text(argument), "column");
  }
  Context& context = call.context();
  const std::vector<int> columns =
      match_and_announce(source, variables_of(loaded->network()), loaded->model(), context);
  const std::vector<RankingPoint> curve = rank_rows(
      loaded->model(), target, state, source.read(columns, std::nullopt, context), context);
  if (curve.empty() || curve.back().positives == 0) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("no row of the source has {} in {}", quote(label),
                            quote(loaded->network().variable(target).name)),
                "Precision and recall need rows whose outcome is known, some of them that state.");
  }
  const RankingPoint& all = curve.back();
  for (const RankingPoint& point : thinned(curve, listed_thresholds)) {
    call.add_row({point.threshold, std::llround(point.flagged()), point.precision(),
                  point.positives / all.positives, point.precision() / all.precision()});
  }
  return call.finish_rows();
}

}  // namespace bayes::pg
