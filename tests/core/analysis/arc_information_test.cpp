#include "analysis/arc_information.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <string>

#include <gtest/gtest.h>

#include "support/random_network.hpp"
#include "support/sparse_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

double joint_entropy_in_bits(const Network& network, const std::vector<VariableId>& ids) {
  std::map<std::vector<State>, double> joint;
  enumerate(network, Evidence(network.size()), [&](std::span<const State> states, double mass) {
    std::vector<State> key(ids.size());
    for (std::size_t index = 0; index < ids.size(); ++index) key[index] = states[ids[index]];
    if (mass > 0) joint[key] += mass;
  });
  double entropy = 0;
  for (const auto& [key, mass] : joint) entropy -= mass * std::log2(mass);
  return entropy;
}

double coin_entropy(double heads) {
  return -heads * std::log2(heads) - (1 - heads) * std::log2(1 - heads);
}

Node two_state_node(int id, std::vector<VariableId> parents, Distribution distribution) {
  return {{std::to_string(id), {"no", "yes"}}, std::move(parents), std::move(distribution)};
}

TEST(ArcInformation, MatchesBruteForce) {
  TestContext context;
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Network network =
        random_network({.variables = 5, .zeros = 0.1, .compact = true, .sparse = 0.25}, random);
    Inference engine(network, context);
    const ArcInformation found = arc_information(network, engine, context);
    EXPECT_TRUE(found.estimated.empty());
    for (VariableId child = 0; child < network.size(); ++child) {
      const auto uncertainty = [&](std::vector<VariableId> given) {
        const double before = joint_entropy_in_bits(network, given);
        given.push_back(child);
        return joint_entropy_in_bits(network, given) - before;
      };
      for (int position = 0; position < std::ssize(network.parents(child)); ++position) {
        std::vector<VariableId> others = network.parents(child);
        others.erase(others.begin() + position);
        EXPECT_NEAR(found.bits[child][position],
                    uncertainty(others) - uncertainty(network.parents(child)), 1e-10);
      }
    }
  }
}

TEST(ArcInformation, FortyParentsAreSampled) {
  TestContext context;
  std::vector<Node> nodes;
  std::vector<VariableId> causes(40);
  std::iota(causes.begin(), causes.end(), 0);
  for (const int id : causes) nodes.push_back(two_state_node(id, {}, Table{{0.98, 0.02}}));
  const Noisy any{Gate::noisy_or, {0, 1}, {40, std::vector<double>{1, 0, 0, 1}}, {1, 0}};
  nodes.push_back(two_state_node(40, causes, any));
  const Network network(std::move(nodes));
  Inference engine(network, context);
  const ArcInformation found = arc_information(network, engine, context);
  EXPECT_EQ(found.estimated, std::vector{40});
  // A cause shows in the effect only when no other is present.
  for (const double bits : found.bits[40]) {
    EXPECT_NEAR(bits, std::pow(0.98, 39) * coin_entropy(0.02), 0.005);
  }
}

TEST(ArcInformation, ALargeSparseTableIsWeighedAsItIsStored) {
  TestContext context;
  Random random(3);
  const Network network = sparse_network({{1100}, {1000, {0}, 3}, {2}, {600, {1, 2}, 2}}, random);
  const Network full = with_full_tables(network);
  Inference engine(network, context);
  Inference reference(full, context);
  const ArcInformation found = arc_information(network, engine, context);
  const ArcInformation expected = arc_information(full, reference, context);
  EXPECT_EQ(found.estimated, std::vector{3});
  EXPECT_NEAR(found.bits[1][0], expected.bits[1][0], 1e-9);
  EXPECT_NEAR(found.bits[3][0], expected.bits[3][0], 0.03);
  EXPECT_NEAR(found.bits[3][1], expected.bits[3][1], 0.03);
}

TEST(ArcInformation, ANetworkTooDenseForInferenceIsSampled) {
  TestContext context;
  // Each node of a grid is a noisy copy of the one on its left, and ignores the one above.
  constexpr int side = 20;
  std::vector<Node> nodes;
  for (int id = 0; id < side * side; ++id) {
    const Table copy{{0.9, 0.1, 0.9, 0.1, 0.1, 0.9, 0.1, 0.9}};
    nodes.push_back(id < side || id % side == 0 ? two_state_node(id, {}, Table{{0.5, 0.5}})
                                                : two_state_node(id, {id - 1, id - side}, copy));
  }
  const Network network(std::move(nodes));
  Inference engine(network, context);
  const ArcInformation found = arc_information(network, engine, context);
  ASSERT_FALSE(found.estimated.empty());
  EXPECT_NEAR(found.bits.back()[0], 1 - coin_entropy(0.1), 0.01);
  EXPECT_NEAR(found.bits.back()[1], 0, 1e-9);
}

}  // namespace
}  // namespace bayes::testing
