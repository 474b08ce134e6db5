#include <gtest/gtest.h>

#include "inference/inference.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

TEST(CompiledNetwork, ThreadsShareOneFactorGraphAndAnswerAlike) {
  Random random(1);
  const Network network = testing::random_network({.compact = true}, random);
  const CompiledNetwork compiled(network);
  testing::TestContext context(4);
  std::vector<const FactorGraph*> graphs(16);
  std::vector<Marginals> answers(graphs.size());
  context.parallel_for(graphs.size(), [&](std::size_t task, int /*worker*/) {
    Inference inference(compiled, context);
    answers[task] =
        inference.posterior(Evidence(network.size()), network.topological_order(), context);
    graphs[task] = &inference.compiled().factors(context);
  });
  EXPECT_EQ(graphs, std::vector(graphs.size(), graphs.front()));
  EXPECT_EQ(answers, std::vector(answers.size(), answers.front()));
}

Network coin_and_copy() {
  return Network({{{"coin", {"heads", "tails"}}, {}, Table{{0.5, 0.5}}},
                  {{"copy", {"heads", "tails"}}, {0}, Table{{0.9, 0.1, 0.1, 0.9}}}});
}

TEST(CompiledNetwork, EveryMethodFollowsAChangeOfDistributions) {
  testing::TestContext context;
  auto compiled = CompiledNetwork::owning(coin_and_copy());
  Inference inference(compiled, context);
  const auto expect_heads = [&](double expected) {
    for (const InferenceMethod& method :
         {InferenceMethod(ExactOptions{}), InferenceMethod(BeliefPropagation{}),
          InferenceMethod(ApproximateOptions{})}) {
      EXPECT_NEAR(
          inference.estimate(Evidence(2), std::vector{1}, method, context).probabilities[0][0],
          expected, 0.01);
    }
  };
  expect_heads(0.5);
  compiled.change_distributions(
      [](VariableId id) -> Distribution {
        if (id == 0) return Table{{0.2, 0.8}};
        return DecisionGraph{{{0, {~1, ~0}}}, {1, 0, 0, 1}};
      },
      context);
  expect_heads(0.8);
}

TEST(CompiledNetwork, AChangeThatFailsHalfwayLeavesNothingDangling) {
  testing::TestContext context;
  auto compiled = CompiledNetwork::owning(coin_and_copy());
  Inference inference(compiled, context);
  inference.posterior(Evidence(2), std::vector{1}, context);
  // The second table is too short.
  EXPECT_ANY_THROW(compiled.change_distributions(
      [](VariableId /*id*/) {
        return Table{{1, 0}};
      },
      context));
  EXPECT_NEAR(inference.posterior(Evidence(2), std::vector{1}, context)[0][0], 0.9, 1e-12);
}

TEST(Inference, QueriesAndRowsTakeTurnsOnOneDriver) {
  Random random(2);
  testing::TestContext context;
  for (int trial = 0; trial < 60; ++trial) {
    const Network network =
        testing::random_network({.zeros = 0.2, .compact = true, .sparse = 0.2}, random);
    Inference inference(network, context);
    Evidence row = testing::random_evidence(network, 0.4, random);
    row.likelihoods.clear();
    for (int turn = 0; turn < 4; ++turn) {
      const Evidence query = testing::random_evidence(network, 0.5, random);
      EXPECT_NEAR(std::exp(inference.log_probability(query, context)),
                  testing::brute_force(network, query).evidence_probability, 1e-12);
      EXPECT_NEAR(std::exp(inference.row_log_probability(row, context)),
                  testing::brute_force(network, row).evidence_probability, 1e-12);
    }
  }
}

}  // namespace
}  // namespace bayes
