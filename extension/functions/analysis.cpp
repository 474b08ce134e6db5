#include <fmt/core.h>

#include "analysis/information.hpp"
#include "analysis/sensitivity.hpp"
#include "base/error.hpp"
#include "parameters/cells.hpp"
#include "pg/call.hpp"
#include "pg/models/solved_diagram.hpp"
#include "pg/queries/evidence_reader.hpp"
#include "pg/queries/queried_network.hpp"

namespace bayes::pg {

BN_FUNCTION(value_of_information) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  require_states(model.network(), "bn.value_of_information");
  const VariableId target = model.require_variable(call.text("target"));
  const Evidence evidence = read_evidence(call, "evidence", model);
  QueriedNetwork queried(call, loaded, unchanged_order<VariableId>(model.network().size()),
                         Outcomes::each, evidence);
  Inference& inference = queried.inference();
  for (const auto& [variable, bits] :
       value_of_information(inference.network(), inference, target, evidence, call.context())) {
    call.add_row({model.network().variable(variable).name, bits});
  }
  return call.finish_rows();
}

BN_FUNCTION(sensitivity) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  require_states(model.network(), "bn.sensitivity");
  const VariableId target = model.require_variable(call.text("target"));
  const State answer = model.matcher(target).require(call.text("state"));
  const Evidence evidence = read_evidence(call, "evidence", model);
  QueriedNetwork queried(call, loaded, {&target, 1}, Outcomes::each, evidence);
  const Network& network = queried.inference().network();
  const Sensitivity result =
      sensitivity(network, queried.inference(), target, answer, evidence, call.context());
  const InfluenceDiagram& diagram = diagram_of(model, call.context());
  for (VariableId id = 0; id < network.size(); ++id) {
    if (diagram.is_decision(id)) continue;
    const Variable& variable = network.variable(id);
    if (std::holds_alternative<SparseTable>(network.node(id).distribution)) {
      call.context().notice(fmt::format(
          "variable {} has a sparse table, whose parameters are held fixed and not listed",
          quote(variable.name)));
    }
    const std::vector<double> cells = cells_of(network.node(id).distribution);
    for_each_stored_cpt_row(network.node(id).distribution, network.shape(id), call.context(),
                            [&](const StoredCptRow& row) {
                              Settings given;
                              for (const auto& [position, state] : row.given) {
                                const Variable& parent =
                                    network.variable(network.parents(id)[position]);
                                given.emplace(parent.name, parent.domain.states[state]);
                              }
                              std::size_t cell = row.index * variable.size();
                              for (const std::string& state : variable.domain.states) {
                                call.add_row({variable.name, state, given, cells[cell],
                                              result.derivatives[id][cell], row.role});
                                ++cell;
                              }
                            });
  }
  return call.finish_rows();
}

}  // namespace bayes::pg
