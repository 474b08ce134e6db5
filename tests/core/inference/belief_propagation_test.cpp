#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "inference/approximate/approximate.hpp"
#include "support/random_network.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using testing::binary_node;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using testing::ids_below;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

class MessagePassing : public ::testing::Test {
 protected:
  Estimate pearl(const Network& network, const Evidence& evidence) {
    return ApproximateInference(network).propagate(evidence, ids_below(network.size()), context);
  }
  Estimate loopy(const Network& network, const Evidence& evidence,
                 ApproximateOptions options = {}) {
    options.method = Approximation::loopy;
    return ApproximateInference(network).posterior(evidence, ids_below(network.size()), options,
                                                   context);
  }
  static bool has_loop(const Network& network) {
    try {
      require_polytree(network);
      return false;
    } catch (const Error&) {
      return true;
    }
  }

  testing::TestContext context;
};

TEST_F(MessagePassing, GivesTheWorkedExample) {
  const Network network({binary_node("c", {}, {0.8}), binary_node("d", {0}, {0.7, 0.9}),
                         binary_node("e", {1}, {0.5, 0.9}), binary_node("f", {1}, {0.4, 0.7})});
  Evidence evidence(4);
  evidence.states[2] = 1;
  const auto probabilities = pearl(network, evidence).probabilities;
  EXPECT_NEAR(probabilities[0][1], 0.815166, 1e-6);
  EXPECT_NEAR(probabilities[1][1], 0.917062, 1e-6);
  EXPECT_NEAR(probabilities[3][1], 0.675118, 1e-6);
}

TEST_F(MessagePassing, EqualsBruteForceOnPolytrees) {
  Random random(3);
  int impossible = 0;
  for (int trial = 0; trial < 400;) {
    const Network network = testing::random_network(
        {.min_states = 1, .arc_probability = 0.3, .zeros = 0.2, .compact = true, .sparse = 0.25},
        random);
    if (has_loop(network)) continue;
    SCOPED_TRACE(++trial);
    const Evidence evidence = testing::random_evidence(network, 0.4, random);
    const auto truth = testing::brute_force(network, evidence);
    if (truth.evidence_probability == 0) {
      ++impossible;
      EXPECT_THAT([&] { pearl(network, evidence); },
                  ThrowsMessage<Error>(HasSubstr("probability zero")));
      EXPECT_THROW(loopy(network, evidence), Error);
      continue;
    }
    const Estimate exact = pearl(network, evidence);
    const Estimate damped = loopy(network, evidence, {.damping = 0.3});
    for (VariableId id = 0; id < network.size(); ++id) {
      EXPECT_THAT(exact.probabilities[id], Pointwise(DoubleNear(1e-12), truth.marginals[id]));
      EXPECT_THAT(damped.probabilities[id], Pointwise(DoubleNear(1e-6), truth.marginals[id]));
    }
  }
  EXPECT_GT(impossible, 10);
}

TEST_F(MessagePassing, ADiagramMayTestAParentTwice) {
  const Node shade{{"shade", {"a", "b", "c"}}, {}, Table{{0.2, 0.3, 0.5}}};
  const DecisionGraph graph{{{0, {~0, 1, 1}}, {1, {2, ~0}}, {0, {~0, ~1, ~2}}},
                            {0.9, 0.1, 0.4, 0.6, 0.25, 0.75}};
  const Network network(
      {shade, binary_node("coin", {}, {0.4}), {{"child", {"no", "yes"}}, {0, 1}, graph}});
  Evidence evidence(3);
  evidence.states[2] = 1;
  const auto truth = testing::brute_force(network, evidence).marginals;
  for (const VariableId id : {0, 1}) {
    EXPECT_THAT(pearl(network, evidence).probabilities[id],
                Pointwise(DoubleNear(1e-14), truth[id]));
  }
}

TEST_F(MessagePassing, ThousandsOfObservationsCancelWithoutUnderflow) {
  std::vector<Node> nodes{binary_node("root", {}, {0.3})};
  Evidence evidence(2001);
  for (VariableId id = 1; id <= 2000; ++id) {
    nodes.push_back(binary_node("leaf" + std::to_string(id), {0}, {0.01, 0.99}));
    evidence.states[id] = id <= 1000 ? 0 : 1;
  }
  EXPECT_NEAR(pearl(Network(nodes), evidence).probabilities[0][1], 0.3, 1e-10);
}

TEST_F(MessagePassing, AnAbsentEffectOfThousandsOfLikelyCausesIsStillPossible) {
  const Network network = testing::noisy_or_network(3000, 0.5, 0.9, 0);
  Evidence evidence(network.size());
  evidence.states.back() = 0;
  EXPECT_NEAR(pearl(network, evidence).probabilities[0][1], 0.05 / 0.55, 1e-12);
}

TEST_F(MessagePassing, ATinyLeakIsNotLostToRounding) {
  const Network network = testing::noisy_or_network(1, 1e-20, 1, 1e-20);
  Evidence evidence(2);
  evidence.states[1] = 1;
  EXPECT_NEAR(pearl(network, evidence).probabilities[0][1], 0.5, 1e-12);
}

TEST_F(MessagePassing, OnlyTheLoopyFormTakesALoop) {
  const Network network({binary_node("a", {}, {0.5}), binary_node("b", {0}, {0.4, 0.6}),
                         binary_node("c", {0}, {0.3, 0.6}),
                         binary_node("d", {1, 2}, {0.1, 0.5, 0.6, 0.9})});
  Evidence evidence(4);
  evidence.states[3] = 1;
  EXPECT_THAT([&] { pearl(network, evidence); }, ThrowsMessage<Error>(HasSubstr("is on a loop")));
  const Estimate settled = loopy(network, evidence);
  EXPECT_EQ(settled.caveat.message, "");
  EXPECT_NEAR(settled.probabilities[0][1], testing::brute_force(network, evidence).marginals[0][1],
              0.01);
  EXPECT_THAT(loopy(network, evidence, {.max_iterations = 1}).caveat.message,
              HasSubstr("has not converged"));
}

TEST_F(MessagePassing, LoopsNeverRuleOutAPossibleState) {
  Random random(4);
  for (int trial = 0; trial < 150; ++trial) {
    const Network network = testing::random_network(
        {.arc_probability = 0.7, .zeros = 0.3, .compact = true, .sparse = 0.25}, random);
    const Evidence evidence = testing::random_evidence(network, 0.3, random);
    const auto truth = testing::brute_force(network, evidence);
    if (truth.evidence_probability == 0) continue;
    const Estimate estimate = loopy(network, evidence, {.max_iterations = 5});
    for (VariableId id = 0; id < network.size(); ++id) {
      for (State state = 0; state < network.states(id); ++state) {
        EXPECT_TRUE(truth.marginals[id][state] == 0 || estimate.probabilities[id][state] > 0)
            << trial;
      }
    }
  }
}

}  // namespace
}  // namespace bayes
