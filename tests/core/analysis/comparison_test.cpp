#include "analysis/comparison.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

/// The same network with its variables, and the labels of their states, in reverse order.
Network with_reversed_names(const Network& network) {
  std::vector<Node> nodes(network.nodes().rbegin(), network.nodes().rend());
  for (Node& node : nodes) {
    for (VariableId& parent : node.parents) parent = network.size() - 1 - parent;
    std::ranges::reverse(node.variable.domain.states);
  }
  return Network(std::move(nodes));
}

TEST(Comparison, DivergenceMatchesBruteForce) {
  TestContext context;
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const bool compact = seed % 2 == 0;
    const Network reference = random_network(
        {.variables = 5, .min_states = 3, .zeros = 0.1, .compact = compact, .sparse = 0.2}, random);
    const Network other = random_network(
        {.variables = 5, .min_states = 3, .compact = seed % 3 == 0, .sparse = 0.2}, random);
    double expected = 0;
    enumerate(reference, Evidence(5), [&](std::span<const State> states, double probability) {
      if (probability == 0) return;
      std::vector<State> mirrored(states.begin(), states.end());
      for (State& state : mirrored) state = 2 - state;
      expected += probability * std::log(probability);
      for (VariableId id = 0; id < 5; ++id) {
        expected -= probability * std::log(other.probability_at(id, mirrored));
      }
    });
    Inference engine(reference, context);
    const double found =
        *compare_networks(with_reversed_names(other), reference, engine, context).divergence;
    EXPECT_TRUE(found == expected || std::abs(found - expected) < 1e-10) << seed;
    EXPECT_EQ(compare_networks(reference, reference, engine, context).divergence, 0);
  }
}

}  // namespace
}  // namespace bayes::testing
