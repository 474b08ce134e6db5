#include "pg/call.hpp"
#include "pg/model_cache.hpp"

namespace bayes::pg {

BN_FUNCTION(variables) {
  const Model& model = call.model()->model();
  const Network& network = model.network;
  for (const Node& node : network.nodes()) {
    const Variable& variable = node.variable;
    std::vector<std::string> parents;
    parents.reserve(node.parents.size());
    for (const VariableId parent : node.parents) parents.push_back(network.variable(parent).name);
    const Cell null = std::nullopt;
    call.add_row({variable.name, name_of(variable.kind, variable_kinds), variable.states, parents,
                  variable.kind == VariableKind::binned ? variable.cuts : null,
                  model.provenance.training_rows > 0 ? variable.null_fraction : null,
                  variable.note.empty() ? null : variable.note});
  }
  for (const IgnoredColumn& column : model.provenance.ignored) {
    call.add_row({column.name, "ignored", std::nullopt, std::nullopt, std::nullopt, std::nullopt,
                  column.reason});
  }
  return call.finish_rows();
}

}  // namespace bayes::pg
