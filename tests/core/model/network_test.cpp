#include "model/network.hpp"

#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/random_network.hpp"

namespace bayes {
namespace {

Node coin_node(std::string name, std::vector<VariableId> parents = {}) {
  const std::size_t cells = std::size_t{2} << parents.size();
  return {
      {std::move(name), {"heads", "tails"}}, std::move(parents), Table{std::vector(cells, 0.5)}};
}

std::string refusal_of(std::vector<Node> nodes) {
  return testing::error_text([&] { const Network network(std::move(nodes)); });
}

TEST(Network, NamesWhatIsWrong) {
  using ::testing::HasSubstr;
  EXPECT_THAT(refusal_of({coin_node("a", {2}), coin_node("b", {0}), coin_node("c", {1})}),
              HasSubstr(R"(cycle: "a" -> "b" -> "c" -> "a")"));
  EXPECT_THAT(refusal_of({coin_node("a"), coin_node("a")}),
              HasSubstr(R"(two variables are named "a")"));
  EXPECT_THAT(refusal_of({coin_node("a"), coin_node("b", {0, 0})}), HasSubstr("repeated parent"));
  Node node = coin_node("a");
  node.distribution = Table{{0.5, 0.4}};
  EXPECT_THAT(refusal_of({node}), HasSubstr("sums to 0.9 in row 1"));
  node.distribution = Table{{std::nan(""), 1}};
  EXPECT_THAT(refusal_of({node}), HasSubstr("in row 1"));
  node.distribution = Table{{1.5, -0.5}};
  EXPECT_THAT(refusal_of({node}), HasSubstr("negative"));
}

TEST(Network, ANoisyRowIsTheMostDominantProposal) {
  const Noisy noisy{
      Gate::noisy_max, {2, 0, 1}, {{0.2, 0.3, 0.5}, {0.6, 0.1, 0.3}}, {0.05, 0.15, 0.8}};
  const int rank[] = {1, 2, 0};
  std::vector<double> expected(3);
  for (int proposals = 0; proposals < 27; ++proposals) {
    const int first = proposals % 3;
    const int second = proposals / 3 % 3;
    const int leak = proposals / 9;
    expected[noisy.dominance[std::max({rank[first], rank[second], rank[leak]})]] +=
        noisy.effects[0][first] * noisy.effects[1][second] * noisy.leak[leak];
  }
  EXPECT_THAT(expand(noisy, {{1, 1}, 3}).probabilities,
              ::testing::Pointwise(::testing::DoubleNear(1e-15), expected));
}

TEST(Network, EveryKindOfDistributionGivesAJointThatSumsToOne) {
  Random random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const Network network = testing::random_network(
        {.min_states = 1, .zeros = 0.2, .compact = true, .sparse = 0.25}, random);
    EXPECT_NEAR(testing::brute_force(network, Evidence(network.size())).evidence_probability, 1,
                1e-12);
  }
}

}  // namespace
}  // namespace bayes
