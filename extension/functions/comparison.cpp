#include "analysis/comparison.hpp"

#include <cmath>

#include <fmt/core.h>

#include "analysis/arc_information.hpp"
#include "pg/call.hpp"
#include "pg/models/solved_diagram.hpp"

namespace bayes::pg {

BN_FUNCTION(arcs) {
  Context& context = call.context();
  const std::shared_ptr<LoadedModel> model = call.pictured_model();
  const Network& network = model->network();
  // Time directs an arc as firmly as a collider does.
  const bool is_dynamic = call.any_model()->model().dynamics.has_value();
  const Pdag compelled =
      equivalence_class(network.dag(), context,
                        is_dynamic ? model->model().provenance.fixed_arcs : std::vector<Arc>());
  const ArcInformation information =
      arc_information(network, model->part<Inference>(context), context);
  const InfluenceDiagram& diagram = diagram_of(*model, context);
  for (VariableId child = 0; child < diagram.dag().size(); ++child) {
    const bool is_chance = !diagram.is_decision(child) && !diagram.is_utility(child);
    for (std::size_t position = 0; position < diagram.dag().parents(child).size(); ++position) {
      const VariableId parent = diagram.dag().parents(child)[position];
      const double bits = is_chance ? information.bits[child][position] : std::nan("");
      call.add_row({diagram.name(parent), diagram.name(child),
                    !is_chance || diagram.is_decision(parent) || compelled.has_arc(parent, child),
                    std::isnan(bits) ? std::nullopt : std::optional(bits)});
    }
  }
  std::vector<std::string> estimated;
  for (const VariableId id : information.estimated) estimated.push_back(network.variable(id).name);
  if (!estimated.empty()) {
    context.notice(
        fmt::format("exact strengths would cost too much, so samples stand in for the "
                    "arcs into {}",
                    list_names(estimated)));
  }
  return call.finish_rows();
}

BN_FUNCTION(compare) {
  const std::shared_ptr<LoadedModel> model = call.model();
  const std::shared_ptr<LoadedModel> reference = call.model("reference");
  const auto [difference, divergence] =
      compare_networks(model->network(), reference->network(),
                       reference->part<Inference>(call.context()), call.context());
  call.add_row({difference.distance(), difference.missing, difference.extra, difference.misdirected,
                divergence});
  return call.finish_rows();
}

}  // namespace bayes::pg
