#include "temporal/step_tables.hpp"

#include <cmath>

#include "parameters/family_limits.hpp"

namespace bayes {

StepTables::StepTables(const Slices& slices, Context& context)
    : network(slices.network()), cells(network.size()), logs(network.size()) {
  double size = 0;
  for (VariableId node = 0; node < network.size(); ++node) {
    require_table_fits(network.variable(node), network.shape(node));
    size += network.shape(node).cells();
  }
  memory = context.reserve(2 * sizeof(double) * size, "the tables");
  for (VariableId node = 0; node < network.size(); ++node) {
    context.poll();
    if (network.is_continuous(node)) {
      for (const double variance : network.gaussian(node).variances) {
        cells[node].push_back(0.5 / variance);
        logs[node].push_back(variance > 0 ? log_normal_density(0, variance) : 0);
      }
      continue;
    }
    cells[node] = expand(network.node(node).distribution, network.shape(node)).probabilities;
    logs[node].resize(cells[node].size());
    for_each_step(cells[node].size(), context,
                  [&](std::size_t cell) { logs[node][cell] = std::log(cells[node][cell]); });
  }
}

}  // namespace bayes
