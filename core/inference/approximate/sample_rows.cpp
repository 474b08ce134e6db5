#include "inference/approximate/sample_rows.hpp"

namespace bayes {

std::span<const double> stored_rows(const Distribution& distribution) {
  if (const auto* table = std::get_if<Table>(&distribution)) return table->probabilities;
  if (const auto* graph = std::get_if<DecisionGraph>(&distribution)) return graph->leaves;
  return {};
}

void select_rows(const Network& network, VariableId id, const SampleBatch& batch,
                 PerSample<std::int32_t>& rows) {
  const Node& node = network.node(id);
  if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
    for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
      rows[sample] = follow_splits(
          *graph, [&](int parent) { return batch.column(node.parents[parent])[sample]; });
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
