#include "functions/parameter_arguments.hpp"
#include "functions/prior_model.hpp"
#include "functions/structure_arguments.hpp"
#include "functions/training_input.hpp"
#include "learning/large_source.hpp"
#include "learning/learn.hpp"
#include "parameters/fit.hpp"
#include "pg/model_store.hpp"

namespace bayes::pg {
namespace {

/// Everything that `learn` is told, checked before a row is read.
struct LearnRequest {
  explicit LearnRequest(Call& call)
      : options(call.options()), structure(call, options), input(call, structure.mentioned()) {
    learning.columns = input.options;
    learning.structure = [this](const NameIndex& names) { return structure.bind(names); };
    learning.prior_model =
        read_prior_model(options, structure.unbound().score.kind, call.context());
    learning.parameters = read_parameter_arguments(call, options);
    learning.score_is_named = call.has("score");
    apply_rules(input.options, learning.parameters);
    options.reject_unknown();
  }

  Options options;
  StructureArguments structure;
  TrainingInput input;
  LearnOptions learning;
};

}  // namespace

BN_FUNCTION(learn) {
  Context& context = call.context();
  ModelDestination destination(call);
  const LearnRequest request(call);
  RowStore rows = request.input.collect(context.memory().limit() / 8, context);
  Model model = model_from_store(
      rows, [&](const RawTable& table) { return learn(table, request.learning, context); },
      request.learning.parameters, context);
  model.provenance.source = call.text("source");
  return call.result(destination.store(std::move(model)));
}

}  // namespace bayes::pg
