#include "model/slices.hpp"
#include "pg/call.hpp"
#include "pg/models/model_store.hpp"
#include "pg/models/solved_diagram.hpp"
#include "pg/text.hpp"

namespace bayes::pg {
namespace {

Settings with_foreign_escaped(const Settings& settings) {
  Settings escaped;
  for (const auto& [key, value] : settings) {
    const auto* text = std::get_if<std::string>(&value);
    escaped.emplace(escape_foreign(key), text ? std::string(escape_foreign(*text)) : value);
  }
  return escaped;
}

}  // namespace

BN_FUNCTION(variables) {
  LoadedModel& loaded = *call.any_model();
  const Model& model = loaded.model();
  const InfluenceDiagram& diagram = diagram_of(loaded, call.context());
  const auto parents_of = [&](VariableId node) {
    std::vector<std::string> names;
    for (const VariableId parent : diagram.dag().parents(node))
      names.push_back(diagram.name(parent));
    return names;
  };
  const Cell null = std::nullopt;
  for (VariableId id = 0, count = variable_count(model); id < count; ++id) {
    const Variable& variable = model.network.variable(id);
    const std::vector<std::string> parents = parents_of(id);
    call.add_row({variable.name,
                  diagram.is_decision(id) ? "decision" : name_of(variable.kind(), variable_kinds),
                  variable.is_continuous() ? null : variable.domain.states, parents,
                  variable.is_binned() ? variable.codec.cuts : null,
                  model.provenance.training_rows > 0 ? variable.codec.null_fraction : null,
                  variable.codec.note.empty() ? null : variable.codec.note});
  }
  for (const VariableId node : diagram.utilities()) {
    const std::string& times = diagram.utility(node).times;
    const std::string note = "times " + times;
    call.add_row({diagram.name(node), "utility", null, parents_of(node), null, null,
                  times.empty() ? null : note});
  }
  for (const IgnoredColumn& column : model.provenance.ignored) {
    call.add_row({column.name, "ignored", std::nullopt, std::nullopt, std::nullopt, std::nullopt,
                  column.reason});
  }
  return call.finish_rows();
}

BN_FUNCTION(rules) {
  for (const Rule& rule : call.model()->model().rules)
    call.add_row({rule.text(), rule.kind(), rule.variables, rule.holds});
  return call.finish_rows();
}

BN_FUNCTION(model_summary) {
  if (const auto loaded = try_read_model(call.table("model"), call.context())) {
    const Network& network = loaded->network();
    const Provenance& origin = loaded->model().provenance;
    const Cell null = std::nullopt;
    const int variables =
        variable_count(loaded->model()) + static_cast<int>(loaded->model().utilities.size());
    const auto arcs = std::ranges::count_if(diagram_of(*loaded, call.context()).dag().arcs(),
                                            [&](const Arc& arc) { return arc.child < variables; });
    call.add_row({variables, arcs, network.free_parameters(),
                  origin.training_rows > 0 ? origin.training_rows : null,
                  origin.source.empty() ? null : escape_foreign(origin.source),
                  with_foreign_escaped(origin.settings),
                  origin.learned_at > 0 ? origin.learned_at : null,
                  origin.target.empty() ? null : escape_foreign(origin.target)});
  }
  return call.finish_rows();
}

}  // namespace bayes::pg
