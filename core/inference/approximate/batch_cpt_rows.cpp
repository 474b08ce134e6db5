#include "inference/approximate/batch_cpt_rows.hpp"

namespace bayes {

std::span<const double> stored_cpt_rows(const Distribution& distribution) {
  return dispatch(
      distribution, [](const Table& table) { return std::span(table.probabilities); },
      [](const DecisionGraph& graph) { return std::span(graph.leaves); },
      [](const DiscreteKind auto& /*any*/) { return std::span<const double>(); });
}

void select_cpt_rows(const Network& network, VariableId id, const SampleBatch& batch,
                     PerSample<std::int32_t>& cpt_rows) {
  const Node& node = network.node(id);
  if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
    for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
      cpt_rows[sample] =
          graph->leaf_of([&](int parent) { return batch.column(node.parents[parent])[sample]; });
    }
    return;
  }
  cpt_rows.fill(0);
  for (const VariableId parent : node.parents) {
    append_digit(cpt_rows, network.states(parent), batch.column(parent));
  }
}

int select_position(std::span<const double> cpt_row, std::int32_t number) {
  double remaining = (number + 0.5) / random_range;
  int selected = 0;
  for (int position = 0; position < std::ssize(cpt_row) && remaining >= 0; ++position) {
    if (cpt_row[position] > 0) selected = position;
    remaining -= cpt_row[position];
  }
  return selected;
}

}  // namespace bayes
