#include "support/sparse_network.hpp"

#include <numeric>
#include <set>
#include <string>

namespace bayes::testing {
namespace {

void append_shares(std::size_t count, double total, Random& random, std::vector<double>& shares) {
  shares.resize(shares.size() + count);
  const std::span<double> added = std::span(shares).last(count);
  for (double& share : added) share = 0.05 + random.uniform();
  const double sum = std::accumulate(added.begin(), added.end(), 0.0);
  for (double& share : added) share *= total / sum;
}

Distribution outlined_distribution(const FamilyShape& shape, int listed, Random& random) {
  const auto configurations = static_cast<std::size_t>(shape.configurations());
  if (listed == 0) {
    Table table;
    for (std::size_t row = 0; row < configurations; ++row) {
      append_shares(shape.states, 1, random, table.probabilities);
    }
    return table;
  }
  SparseTable table;
  append_shares(shape.states, 1, random, table.fallback);
  for (std::size_t configuration = 0; configuration < configurations; ++configuration) {
    if (random.below(10) == 0) continue;
    std::set<State> states;
    for (int cell = 0; cell < listed; ++cell) states.insert(random.below(shape.states));
    table.configurations.push_back(configuration);
    table.states.insert(table.states.end(), states.begin(), states.end());
    table.starts.push_back(static_cast<std::uint32_t>(table.states.size()));
    table.spare.push_back(0.01 + 0.2 * random.uniform());
    append_shares(states.size(), 1 - table.spare.back(), random, table.own);
  }
  return table;
}

}  // namespace

Network sparse_network(const std::vector<NodeOutline>& outline, Random& random) {
  std::vector<Node> nodes;
  for (const auto& [states, parents, listed] : outline) {
    Variable variable{'v' + std::to_string(nodes.size())};
    for (State state = 0; state < states; ++state) {
      variable.domain.states.push_back('s' + std::to_string(state));
    }
    FamilyShape shape{{}, states};
    for (const VariableId parent : parents) shape.parent_states.push_back(outline[parent].states);
    nodes.push_back({std::move(variable), parents, outlined_distribution(shape, listed, random)});
  }
  return Network(std::move(nodes));
}

Network with_full_tables(const Network& network) {
  std::vector<Node> nodes = network.nodes();
  for (VariableId id = 0; id < network.size(); ++id) {
    nodes[id].distribution = expand(nodes[id].distribution, network.shape(id));
  }
  return Network(std::move(nodes));
}

}  // namespace bayes::testing
