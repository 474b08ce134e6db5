#include "inference/approximate/sample_rows.hpp"

namespace bayes {

std::span<const double> stored_cpt_rows(const Distribution& distribution) {
  return dispatch(
      distribution, [](const Table& table) { return std::span(table.probabilities); },
      [](const DecisionGraph& graph) { return std::span(graph.leaves); },
      [](const DiscreteKind auto& /*any*/) { return std::span<const double>(); });
}

void select_cpt_rows(const Network& network, VariableId id, const SampleBatch& batch,
                     PerSample<std::int32_t>& rows) {
  const Node& node = network.node(id);
  if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
    for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
      rows[sample] =
          graph->leaf_of([&](int parent) { return batch.column(node.parents[parent])[sample]; });
    }
    return;
  }
  rows.fill(0);
  for (const VariableId parent : node.parents) {
    append_digit(rows, network.states(parent), batch.column(parent));
  }
}

int select_position(std::span<const double> row, std::int32_t number) {
  double remaining = (number + 0.5) / random_range;
  int selected = 0;
  for (int position = 0; position < std::ssize(row) && remaining >= 0; ++position) {
    if (row[position] > 0) selected = position;
    remaining -= row[position];
  }
  return selected;
}

}  // namespace bayes
