#include "inference/approximate/approximate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "inference/approximate/forward_sampler.hpp"
#include "support/random_network.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using testing::binary_node;
using ::testing::HasSubstr;
using testing::ids_below;
using ::testing::ThrowsMessage;

struct LikelyCase {
  Network network;
  Evidence evidence;
  testing::BruteForce truth;
};

/// Evidence of every form that even logic sampling meets often.
LikelyCase likely_case(Random& random, double sparse = 0) {
  for (;;) {
    Network network = testing::random_network(
        {.min_states = 1, .max_states = 4, .zeros = 0.1, .compact = true, .sparse = sparse},
        random);
    Evidence evidence = testing::random_evidence(network, 0.3, random);
    testing::BruteForce truth = testing::brute_force(network, evidence);
    if (truth.evidence_probability > 0.05)
      return {std::move(network), std::move(evidence), std::move(truth)};
  }
}

Estimate approximate(const Network& network, const Evidence& evidence,
                     const ApproximateOptions& options, int threads = 1) {
  testing::TestContext context(threads);
  return ApproximateInference(network).posterior(evidence, ids_below(network.size()), options,
                                                 context);
}

/// A root with `copies` exact copies in a chain, then a noisy reading of the last.
Network chain_of_copies(int copies) {
  std::vector<Node> nodes{binary_node("root", {}, {0.3})};
  for (VariableId id = 1; id <= copies; ++id)
    nodes.push_back(binary_node("copy" + std::to_string(id), {id - 1}, {0, 1}));
  nodes.push_back(binary_node("reading", {copies}, {0.2, 0.7}));
  return Network(nodes);
}

class EverySampler : public ::testing::TestWithParam<Approximation> {};
class EveryApproximation : public ::testing::TestWithParam<Approximation> {};

INSTANTIATE_TEST_SUITE_P(Methods, EverySampler,
                         ::testing::Values(Approximation::logic_sampling,
                                           Approximation::likelihood_weighting,
                                           Approximation::importance, Approximation::gibbs));
INSTANTIATE_TEST_SUITE_P(Methods, EveryApproximation,
                         ::testing::Values(Approximation::loopy, Approximation::logic_sampling,
                                           Approximation::likelihood_weighting,
                                           Approximation::importance, Approximation::gibbs));

TEST_P(EverySampler, StandardErrorsAreCalibrated) {
  Random random(5);
  std::vector<double> scores;
  for (std::uint64_t trial = 0; trial < 120; ++trial) {
    const auto [network, evidence, truth] = likely_case(random);
    const Estimate estimate = approximate(
        network, evidence, {.method = GetParam(), .samples = 4000, .seed = trial, .burn_in = 8});
    for (VariableId id = 0; id < network.size(); ++id) {
      const double miss = std::abs(estimate.probabilities[id][0] - truth.marginals[id][0]);
      EXPECT_LE(miss, 5 * estimate.std_errors[id][0] + 1e-12) << trial;
      // Where Rao-Blackwellisation leaves little variance, the allowance for unseen states rules.
      if (estimate.std_errors[id][0] > 1e-3) scores.push_back(miss / estimate.std_errors[id][0]);
    }
  }
  const auto share_within = [&](double errors) {
    return 1.0 * std::ranges::count_if(scores, [&](double score) { return score < errors; }) /
           scores.size();
  };
  ASSERT_GT(scores.size(), 200);
  EXPECT_NEAR(share_within(1), 0.68, 0.08);
  EXPECT_NEAR(share_within(1.96), 0.95, 0.04);
}

TEST_P(EverySampler, EstimatesThroughSparseTables) {
  Random random(6);
  for (std::uint64_t trial = 0; trial < 60; ++trial) {
    const auto [network, evidence, truth] = likely_case(random, 0.7);
    const Estimate estimate = approximate(
        network, evidence, {.method = GetParam(), .samples = 8000, .seed = trial, .burn_in = 8});
    for (VariableId id = 0; id < network.size(); ++id) {
      EXPECT_NEAR(estimate.probabilities[id][0], truth.marginals[id][0],
                  5 * estimate.std_errors[id][0] + 1e-12)
          << trial;
    }
  }
}

TEST_P(EverySampler, DependsOnTheSeedButNotOnThreads) {
  const Network network = chain_of_copies(2);
  const Evidence none(network.size());
  const ApproximateOptions options{.method = GetParam(), .samples = 20'000};
  const Estimate alone = approximate(network, none, options);
  const Estimate shared = approximate(network, none, options, 3);
  EXPECT_EQ(alone.probabilities, shared.probabilities);
  EXPECT_EQ(alone.std_errors, shared.std_errors);
  EXPECT_NE(alone.probabilities,
            approximate(network, none, {.method = GetParam(), .samples = 20'000, .seed = 1})
                .probabilities);
}

TEST_P(EverySampler, CrossesDeterministicTables) {
  const Network network = chain_of_copies(6);
  Evidence evidence(network.size());
  evidence.states.back() = 1;
  const Estimate estimate =
      approximate(network, evidence, {.method = GetParam(), .samples = 20'000});
  EXPECT_NEAR(estimate.probabilities[0][1], 0.6, 4 * estimate.std_errors[0][1]);
  EXPECT_LT(estimate.std_errors[0][1], 0.015);
  EXPECT_EQ(estimate.caveat.message, "");
}

TEST_P(EveryApproximation, RefusesImpossibleEvidenceFarFromTheTarget) {
  const Network network({binary_node("asked", {}, {0.5}), binary_node("source", {}, {0.5}),
                         binary_node("copy", {1}, {0, 1}), binary_node("twin", {1}, {0, 1})});
  testing::TestContext context;
  for (const State source : {unobserved, 0}) {
    Evidence evidence(4);
    evidence.states = {unobserved, source, 0, 1};
    try {
      ApproximateInference(network).posterior(evidence, ids_below(1),
                                              {.method = GetParam(), .samples = 1000}, context);
      ADD_FAILURE();
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::impossible_evidence);
    }
  }
}

TEST_P(EveryApproximation, TakesANoisyOrOf200Parents) {
  const Network network = testing::noisy_or_network(200, 0.005, 0.8, 0.01);
  Evidence evidence(network.size());
  evidence.states.back() = 1;
  const double truth =
      0.005 * (1 - 0.99 * 0.2 * std::pow(0.996, 199)) / (1 - 0.99 * std::pow(0.996, 200));
  const Estimate estimate =
      approximate(network, evidence, {.method = GetParam(), .samples = 2000, .burn_in = 5});
  double mean = 0;
  for (VariableId id = 0; id < 200; ++id) mean += estimate.probabilities[id][1] / 200;
  EXPECT_NEAR(mean, truth, 0.1 * truth);
}

TEST_P(EveryApproximation, DrawsFollowTheJointPosterior) {
  const Network network({binary_node("a", {}, {0.3}), binary_node("b", {}, {0.6}),
                         binary_node("differ", {0, 1}, {0, 1, 1, 0})});
  Evidence evidence(3);
  evidence.states[2] = 1;
  testing::TestContext context;
  std::map<std::vector<State>, double> shares;
  for (const auto& states : ApproximateInference(network)
                                .draw(evidence, ids_below(3), 3000, {.method = GetParam()}, context)
                                .states) {
    shares[states] += 1.0 / 3000;
  }
  EXPECT_EQ(shares.size(), 2);
  EXPECT_NEAR((shares[{1, 0, 1}]), 0.12 / 0.54, 0.03);
  EXPECT_NEAR((shares[{0, 1, 1}]), 0.42 / 0.54, 0.03);
}

TEST_P(EveryApproximation, TheLikeliestCompletionIsPossibleAndUsuallyBest) {
  Random random(6);
  testing::TestContext context;
  int best_found = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const LikelyCase given = likely_case(random);
    const auto found =
        ApproximateInference(given.network)
            .likeliest(given.evidence, ids_below(given.network.size()),
                       {.method = GetParam(), .samples = 1000, .burn_in = 5}, context)
            .states.front();
    double highest = 0;
    double reached = 0;
    testing::enumerate(given.network, given.evidence,
                       [&](std::span<const State> states, double probability) {
                         highest = std::max(highest, probability);
                         if (std::ranges::equal(states, found)) reached = probability;
                       });
    EXPECT_GT(reached, 0);
    best_found += reached > highest * (1 - 1e-9) ? 1 : 0;
  }
  EXPECT_GE(best_found, 37);
}

TEST(ImportanceSampling, CopesWithEvidenceThatDefeatsLikelihoodWeighting) {
  const Network network({binary_node("fault", {}, {1e-9}), binary_node("leak", {0}, {1e-9, 0.9}),
                         binary_node("alarm", {1}, {0, 0.9})});
  Evidence evidence(3);
  evidence.states[2] = 1;
  EXPECT_THAT([&] { approximate(network, evidence, {}); },
              ThrowsMessage<Error>(HasSubstr("none of 100000 samples fits")));
  const Estimate estimate = approximate(network, evidence, {.method = Approximation::importance});
  EXPECT_NEAR(estimate.probabilities[0][1], 0.9 / 1.9, 0.006);
}

TEST(LikelihoodWeighting, WarnsWhenFewSamplesCarryTheWeight) {
  const Network network({binary_node("fault", {}, {1e-4}), binary_node("alarm", {0}, {1e-6, 0.9})});
  Evidence evidence(2);
  evidence.states[1] = 1;
  EXPECT_THAT(approximate(network, evidence, {}).caveat.message, HasSubstr("worth only"));
}

TEST(LikelihoodWeighting, ThousandsOfObservationsDoNotUnderflow) {
  std::vector<Node> nodes{binary_node("root", {}, {0.3})};
  Evidence evidence(2001);
  for (VariableId id = 1; id <= 2000; ++id) {
    nodes.push_back(binary_node("leaf" + std::to_string(id), {0}, {0.01, 0.99}));
    evidence.states[id] = id % 2;
  }
  EXPECT_NEAR(approximate(Network(nodes), evidence, {.samples = 5000}).probabilities[0][1], 0.3,
              0.03);
}

TEST(GibbsSampling, SaysSoWhenNeitherMoveGetsAnywhere) {
  // Every three neighbours have even parity, which a random choice keeps half of the time.
  std::vector<Node> nodes;
  constexpr int bits = 40;
  for (VariableId id = 0; id < bits; ++id)
    nodes.push_back(binary_node("bit" + std::to_string(id), {}, {0.5}));
  for (VariableId id = 0; id < 12; ++id) {
    nodes.push_back(binary_node("parity" + std::to_string(id), {2 * id, 2 * id + 1, 2 * id + 2},
                                {0, 1, 1, 0, 1, 0, 0, 1}));
  }
  Evidence evidence(static_cast<int>(nodes.size()));
  std::fill(evidence.states.begin() + bits, evidence.states.end(), 0);
  EXPECT_THAT(approximate(Network(nodes), evidence,
                          {.method = Approximation::gibbs, .samples = 20'000, .burn_in = 5})
                  .caveat.message,
              HasSubstr("Gibbs chains"));
}

TEST(ForwardSampling, MatchesThePriorAndNeverDrawsAnImpossibleRow) {
  Random random(7);
  testing::TestContext context;
  for (int trial = 0; trial < 20; ++trial) {
    const Network network = testing::random_network({.variables = 4,
                                                     .min_states = 1,
                                                     .max_states = 11,
                                                     .zeros = 0.3,
                                                     .compact = true,
                                                     .sparse = 0.25},
                                                    random);
    const ForwardSampler sampler(network, context);
    SampleBatch batch(network.size(), context);
    std::map<std::vector<State>, double> counts;
    constexpr int batches = 20;
    for (int number = 0; number < batches; ++number) {
      sampler.draw(trial, number, batch, context);
      for (std::size_t row = 0; row < SampleBatch::size; ++row) {
        ++counts[{batch.column(0)[row], batch.column(1)[row], batch.column(2)[row],
                  batch.column(3)[row]}];
      }
    }
    double possible = 0;
    testing::enumerate(network, Evidence(4),
                       [&](std::span<const State> states, double probability) {
                         const double expected = probability * batches * SampleBatch::size;
                         const double count = counts[{states.begin(), states.end()}];
                         EXPECT_NEAR(count, expected, 5 * std::sqrt(expected) + 3);
                         if (probability > 0) possible += count;
                       });
    EXPECT_EQ(possible, batches * SampleBatch::size);
  }
}

}  // namespace
}  // namespace bayes
