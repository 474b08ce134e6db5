#include "draw/draw.hpp"

#include "draw/description.hpp"
#include "pg/call.hpp"
#include "pg/models/solved_diagram.hpp"
#include "pg/queries/evidence_reader.hpp"
#include "pg/queries/queried_network.hpp"
#include "pg/text.hpp"
#include "predict/fill_tools.hpp"

namespace bayes::pg {
namespace {

DrawingFormat read_format(const Call& call) {
  const DrawingFormat format =
      choose("format", call.optional_text("format").value_or("text"), drawing_formats);
  return format == DrawingFormat::text && !session_is_utf8() ? DrawingFormat::ascii : format;
}

/// The model of a call, and the sources of its picture.
struct Picture {
  explicit Picture(Call& call)
      : model(call.pictured_model()),
        diagram(diagram_of(*model, call.context())),
        evidence(read_evidence(call, "evidence", *model)),
        source{model->part<Inference>(call.context()), [this, &call]() -> Inference& {
                 if (diagram.decisions().empty()) return source.inference;
                 return queried
                     .emplace(call, model, unchanged_order<VariableId>(model->network().size()),
                              Outcomes::each, evidence)
                     .inference();
               }} {}

  std::shared_ptr<LoadedModel> model;
  const InfluenceDiagram& diagram;
  Evidence evidence;
  std::optional<QueriedNetwork> queried;
  DrawingSource source;
};

}  // namespace

BN_FUNCTION(draw) {
  Picture picture(call);
  return call.result(
      draw(picture.diagram, picture.source, picture.evidence, read_format(call), call.context()));
}

BN_FUNCTION(draw_around) {
  constexpr double usual_neighbours = 8;
  Picture picture(call);
  const VariableId centre = require_node(*picture.model, call.text("variable"), call.context());
  const auto most = static_cast<std::size_t>(require_range(
      "most", call.optional_number("most").value_or(usual_neighbours), 0, max_variables));
  return call.result(draw_around(picture.diagram, picture.source, picture.evidence, centre, most,
                                 read_format(call), call.context()));
}

BN_FUNCTION(describe) {
  const std::shared_ptr<LoadedModel> pictured = call.pictured_model();
  LoadedModel& model = *pictured;
  Context& context = call.context();
  const InfluenceDiagram& diagram = diagram_of(model, context);
  Inference& inference = model.part<Inference>(context);
  if (const Model& whole = call.any_model()->model(); whole.dynamics)
    return call.result(escape_foreign(describe_dynamic(whole, diagram, inference, context)));
  const auto target = model.network().names().find_exact(model.model().provenance.target);
  Predictor* predictor = target ? &model.tools(context).predictor(*target, context) : nullptr;
  return call.result(escape_foreign(describe(diagram, inference, predictor, context)));
}

}  // namespace bayes::pg
