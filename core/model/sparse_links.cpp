#include "model/sparse_links.hpp"

#include <algorithm>

namespace bayes {

std::vector<SparseLink> sparse_links(const Network& network) {
  std::vector<SparseLink> links;
  for (VariableId id = 0; id < network.size(); ++id) {
    const auto* table = std::get_if<SparseTable>(&network.node(id).distribution);
    if (table == nullptr || network.parents(id).empty()) continue;
    const VariableId largest = std::ranges::max(
        network.parents(id), {}, [&](VariableId parent) { return network.states(parent); });
    links.push_back(
        {largest, id,
         (1 + cells_per_cpt_row(*table, network.shape(id).configurations())) / network.states(id)});
  }
  return links;
}

}  // namespace bayes
