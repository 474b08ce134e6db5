#include "parameters/family_totals.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace bayes {

FamilyTotals::FamilyTotals(const Network& network, Context& context)
    : counts(network.size()), moments(network.size()), memory(context.memory()) {
  for (VariableId node = 0; node < network.size(); ++node) {
    const auto cells = static_cast<std::size_t>(network.shape(node).cells());
    const std::size_t numbers = network.numbers_in_family(node).size();
    memory.resize(
        static_cast<double>(memory.bytes() + 8 * cells * Moments::cells_per_group(numbers)),
        "the tables of counts");
    if (numbers > 0) moments[node] = Moments::zeros(cells, numbers);
    if (numbers == 0) counts[node].resize(cells);
  }
}

void FamilyTotals::add(const FamilyTotals& other) {
  for (std::size_t node = 0; node < counts.size(); ++node) {
    std::ranges::transform(counts[node], other.counts[node], counts[node].begin(), std::plus());
    moments[node].add(other.moments[node]);
  }
}

double FamilyTotals::weight(VariableId node) const {
  return counts[node].empty() ? moments[node].pooled().weight()
                              : std::accumulate(counts[node].begin(), counts[node].end(), 0.0);
}

}  // namespace bayes
