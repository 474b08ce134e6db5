#pragma once

#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "model/network.hpp"

namespace bayes::testing {

inline std::vector<VariableId> ids_below(int count) {
  std::vector<VariableId> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

/// A node with the states "no" and "yes", from P(yes) for each configuration of its parents.
inline Node binary_node(std::string name, std::vector<VariableId> parents,
                        const std::vector<double>& yes) {
  Table table;
  for (const double probability : yes)
    table.probabilities.insert(table.probabilities.end(), {1 - probability, probability});
  return {{std::move(name), {"no", "yes"}}, std::move(parents), std::move(table)};
}

/// Independent causes, and last their noisy-OR.
inline Network noisy_or_network(int causes, double prior, double strength, double leak) {
  std::vector<Node> nodes;
  Noisy gate{.dominance = {0, 1}, .leak = {1 - leak, leak}};
  for (int cause = 0; cause < causes; ++cause) {
    nodes.push_back(binary_node("cause" + std::to_string(cause), {}, {prior}));
    gate.effects.push_back({1, 0, 1 - strength, strength});
  }
  nodes.push_back({{"effect", {"no", "yes"}}, ids_below(causes), gate});
  return Network(std::move(nodes));
}

}  // namespace bayes::testing
