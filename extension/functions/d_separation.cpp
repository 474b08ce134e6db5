#include "graph/d_separation.hpp"

#include <algorithm>

#include "pg/call.hpp"
#include "pg/models/solved_diagram.hpp"

namespace bayes::pg {
namespace {

std::vector<VariableId> variables_named(LoadedModel& model, const std::vector<std::string>& names,
                                        Context& context) {
  std::vector<VariableId> ids;
  ids.reserve(names.size());
  for (const std::string& name : names) {
    context.poll();
    ids.push_back(require_node(model, name, context));
  }
  return ids;
}

/// The graph in which a decision's parents are all that it knows. Only an influence diagram needs a
/// new one, which `graph` then holds.
const Dag& graph_of(LoadedModel& model, bool with_utilities, Dag& graph, Context& context) {
  if (!model.model().is_diagram()) return model.network().dag();
  const InfluenceDiagram& diagram = diagram_of(model, context);
  const auto decisions = static_cast<double>(diagram.decisions().size());
  const Reservation memory =
      context.reserve(16 * decisions * diagram.dag().size(), "what the decisions remember");
  graph = Dag(with_utilities ? diagram.dag().size() : model.network().size());
  for (VariableId id = 0; id < graph.size(); ++id) {
    context.poll();
    for (const VariableId parent : diagram.dag().parents(id)) graph.add_arc(parent, id);
    if (!diagram.is_decision(id)) continue;
    for (const VariableId known : diagram.remembered_at(id)) graph.add_arc(known, id);
  }
  return graph;
}

}  // namespace

BN_FUNCTION(d_separated) {
  LoadedModel& model = *call.model();
  const auto first = variables_named(model, call.texts("x"), call.context());
  const auto second = variables_named(model, call.texts("y"), call.context());
  const auto given = variables_named(
      model, call.optional_texts("given").value_or(std::vector<std::string>()), call.context());
  Dag room;
  return call.result(
      d_separated(graph_of(model, true, room, call.context()), first, second, given));
}

BN_FUNCTION(markov_blanket) {
  LoadedModel& model = *call.model();
  std::vector<std::string> names;
  Dag room;
  const VariableId centre = require_node(model, call.text("variable"), call.context());
  // A utility is never observed, so it is in no blanket.
  const Dag& graph = graph_of(model, centre >= model.network().size(), room, call.context());
  for (const VariableId id : markov_blanket(graph, centre))
    names.push_back(model.network().variable(id).name);
  std::ranges::sort(names);
  return call.result(names);
}

}  // namespace bayes::pg
