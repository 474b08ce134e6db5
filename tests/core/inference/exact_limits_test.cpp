#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "inference/inference.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

VariableId add_switch(std::vector<Node>& nodes, std::vector<VariableId> parents,
                      Distribution distribution) {
  nodes.push_back({{"v" + std::to_string(nodes.size()), {"off", "on"}},
                   std::move(parents),
                   std::move(distribution)});
  return static_cast<VariableId>(nodes.size()) - 1;
}

std::vector<VariableId> first_ids(int count) {
  std::vector<VariableId> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

std::vector<Node> independent_switches(int count, double chance) {
  std::vector<Node> nodes;
  for (int index = 0; index < count; ++index) add_switch(nodes, {}, Table{{1 - chance, chance}});
  return nodes;
}

Noisy noisy_or_of(std::span<const double> strengths, double leak) {
  Noisy noisy{.dominance = {0, 1}, .leak = {1 - leak, leak}};
  for (const double strength : strengths) noisy.effects.push_back({1, 0, 1 - strength, strength});
  return noisy;
}

void expect_same_posteriors(const Marginals& found, const Marginals& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t index = 0; index < found.size(); ++index) {
    ASSERT_THAT(found[index], Pointwise(DoubleNear(1e-10), expected[index])) << index;
  }
}

TEST(ExactLimits, OpposingEvidenceDoesNotUnderflow) {
  std::vector<Node> nodes = independent_switches(1, 0.25);
  for (int child = 0; child < 2000; ++child)
    add_switch(nodes, {0}, Table{{0.999, 0.001, 0.001, 0.999}});
  const Network network(std::move(nodes));
  Evidence evidence(network.size());
  for (int child = 1; child <= 2000; ++child) evidence.states[child] = child <= 1000 ? 0 : 1;
  testing::TestContext context;
  ExactInference engine(network, context);
  for (const auto method :
       {ExactMethod::automatic, ExactMethod::hugin, ExactMethod::variable_elimination,
        ExactMethod::recursive_conditioning}) {
    const Marginals found = engine.posterior(evidence, first_ids(1), context, {method});
    EXPECT_NEAR(found[0][1], 0.25, 1e-9);
    EXPECT_NEAR(engine.log_probability(evidence, context, {method}), 1000 * std::log(0.999 * 0.001),
                1e-8);
  }
  EXPECT_NEAR(engine.most_probable(evidence, first_ids(1), 2, context).at(1).log_probability,
              std::log(0.25), 1e-8);
  std::vector<double> posterior(2);
  EXPECT_TRUE(ExactInference(network, context).posterior(evidence.states, 0, posterior, context));
  EXPECT_NEAR(posterior[1], 0.25, 1e-9);
}

TEST(ExactLimits, LongChainsNeedNoDeepStack) {
  std::vector<Node> nodes = independent_switches(2, 0.5);
  for (int link = 2; link < 10'000; ++link) {
    add_switch(nodes, {link - 2, link - 1}, Table{{0.9, 0.1, 0.6, 0.4, 0.4, 0.6, 0.1, 0.9}});
  }
  const Network network(std::move(nodes));
  testing::TestContext context;
  ExactInference engine(network, context);
  const VariableId last = network.size() - 1;
  for (const auto method : {ExactMethod::automatic, ExactMethod::recursive_conditioning}) {
    EXPECT_NEAR(engine.posterior(Evidence(network.size()), {&last, 1}, context, {method})[0][1],
                0.5, 1e-9);
  }
}

TEST(ExactLimits, ShortMemoryCostsOnlyTime) {
  Random random(3);
  const Network network = testing::random_network(
      {.variables = 34, .min_states = 2, .max_states = 3, .max_parents = 4, .arc_probability = 0.5},
      random);
  Evidence evidence(network.size());
  for (const VariableId id : first_ids(network.size()))
    evidence.likelihoods.push_back({id, std::vector(network.states(id), 0.5)});
  const std::vector<VariableId> all = first_ids(network.size());
  testing::TestContext roomy;
  ExactInference engine(network, roomy);
  const Marginals expected = engine.posterior(evidence, all, roomy);
  expect_same_posteriors(engine.posterior(evidence, all, roomy, {ExactMethod::hugin}), expected);
  const auto best = engine.most_probable(evidence, all, 3, roomy);

  testing::TestContext tight(1, 100'000);
  ASSERT_GT(roomy.budget.used(), 4 * tight.budget.limit());
  ExactInference small(network, tight);
  expect_same_posteriors(small.posterior(evidence, all, tight), expected);
  EXPECT_EQ(small.most_probable(evidence, all, 3, tight).at(2).states, best.at(2).states);
}

TEST(ExactLimits, HopelessQueriesAreRefusedBeforeAnyTableIsMade) {
  std::vector<Node> nodes = independent_switches(70, 0.5);
  Evidence evidence(70);
  for (int first = 0; first < 70; ++first) {
    for (int second = 0; second < first; ++second) {
      add_switch(nodes, {first, second}, Table{{0.9, 0.1, 0.6, 0.4, 0.4, 0.6, 0.2, 0.8}});
      evidence.states.push_back(0);
    }
  }
  const Network network(std::move(nodes));
  testing::TestContext context;
  ExactInference engine(network, context);
  for (const auto method :
       {ExactMethod::automatic, ExactMethod::hugin, ExactMethod::variable_elimination,
        ExactMethod::loop_cutset, ExactMethod::recursive_conditioning}) {
    try {
      engine.posterior(evidence, first_ids(1), context, {method});
      ADD_FAILURE();
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::limit_exceeded);
      EXPECT_THAT(error.hint(), ::testing::HasSubstr("likelihood_weighting"));
    }
  }
  // Without the evidence, each child needs only its own two parents.
  const auto prior = engine.posterior(Evidence(network.size()), first_ids(network.size()), context);
  EXPECT_NEAR(prior.back()[1], 0.475, 1e-12);
  EXPECT_LT(context.budget.used(), 10'000'000U);
}

TEST(CompactInference, NoisyOrWithTwoHundredParents) {
  for (const double chance : {0.01, 0.3}) {
    std::vector<Node> nodes = independent_switches(200, chance);
    std::vector<double> strengths;
    double silent = 0.999;
    for (int cause = 0; cause < 200; ++cause) {
      strengths.push_back(0.1 + 0.004 * (cause * 37 % 200));
      silent *= 1 - chance * strengths.back();
    }
    const VariableId effect = add_switch(nodes, first_ids(200), noisy_or_of(strengths, 0.001));
    const Network network(std::move(nodes));
    Evidence evidence(network.size());
    evidence.states[effect] = 1;
    testing::TestContext context(1, 10'000'000);
    ExactInference engine(network, context);
    const Marginals found = engine.posterior(evidence, first_ids(200), context);
    EXPECT_NEAR(engine.log_probability(evidence, context), std::log(1 - silent), 1e-12);
    EXPECT_NEAR(found[0][1], chance * (1 - silent * 0.9 / (1 - chance * 0.1)) / (1 - silent),
                1e-12);

    // The strongest cause alone explains it best.
    const Explanation best = engine.most_probable(evidence, first_ids(200), 1, context).at(0);
    std::vector<State> expected(200, 0);
    expected[std::ranges::max_element(strengths) - strengths.begin()] = 1;
    EXPECT_EQ(best.states, expected);
    const double weight = std::pow(1 - chance, 199) * chance * (1 - 0.999 * (1 - 0.896));
    EXPECT_NEAR(best.log_probability, std::log(weight / (1 - silent)), 1e-9);
  }
}

TEST(CompactInference, SearchAgreesWithElimination) {
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    std::vector<Node> nodes = independent_switches(15, 0.2);
    Evidence evidence(15);
    for (int finding = 0; finding < 2; ++finding) {
      std::vector<double> strengths(15);
      for (double& strength : strengths) strength = random.uniform();
      add_switch(nodes, first_ids(15), noisy_or_of(strengths, 0.01));
      evidence.states.push_back(1);
    }
    const Network network(std::move(nodes));
    testing::TestContext roomy;
    testing::TestContext tight(1, 100'000);
    const auto expected =
        ExactInference(network, roomy).most_probable(evidence, first_ids(15), 4, roomy);
    const auto found =
        ExactInference(network, tight).most_probable(evidence, first_ids(15), 4, tight);
    for (std::size_t rank = 0; rank < 4; ++rank)
      EXPECT_EQ(found.at(rank).states, expected.at(rank).states);
  }
}

TEST(CompactInference, LargeTreesAndDiagramsStayCompact) {
  // A decision list that finds the first parent that is on, and a diagram that finds their parity.
  constexpr int parents = 60;
  DecisionGraph list{.leaves = {0.9, 0.1, 0.2, 0.8}};
  DecisionGraph parity = list;
  for (int parent = 0; parent < parents; ++parent) {
    const bool last = parent + 1 == parents;
    list.splits.push_back({parent, {last ? ~0 : parent + 1, ~1}});
    const int even = last ? ~0 : 2 * parent + 1;
    const int odd = last ? ~1 : 2 * parent + 2;
    parity.splits.push_back({parent, {even, odd}});
    if (parent > 0) parity.splits.push_back({parent, {odd, even}});
  }
  const double none_on = std::pow(0.98, parents);
  const double even_on = (1 + std::pow(0.96, parents)) / 2;
  for (const auto& [graph, first_leaf] : {std::pair(list, none_on), {parity, even_on}}) {
    std::vector<Node> nodes = independent_switches(parents, 0.02);
    const VariableId child = add_switch(nodes, first_ids(parents), graph);
    const Network network(std::move(nodes));
    testing::TestContext context(1, 10'000'000);
    ExactInference engine(network, context);
    Evidence evidence(network.size());
    EXPECT_NEAR(engine.posterior(evidence, {&child, 1}, context)[0][1], 0.8 - 0.7 * first_leaf,
                1e-12);
    evidence.states[child] = 1;
    const auto best = engine.most_probable(evidence, first_ids(parents), 2, context);
    EXPECT_EQ(std::ranges::count(best.at(0).states, 1), 0);
    EXPECT_NEAR(best.at(1).log_probability, std::log(none_on / 49 * 0.8 / (0.8 - 0.7 * first_leaf)),
                1e-10);
  }
}

TEST(ExactLimits, VariablesWithManyStatesAndZeros) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Network network = testing::random_network(
        {.variables = 2, .min_states = 60, .max_states = 140, .arc_probability = 1, .zeros = 0.9},
        random);
    const Evidence evidence = testing::random_evidence(network, 0.5, random);
    const testing::BruteForce expected = testing::brute_force(network, evidence);
    if (expected.evidence_probability == 0) continue;
    testing::TestContext context;
    expect_same_posteriors(
        ExactInference(network, context).posterior(evidence, first_ids(2), context),
        expected.marginals);
  }
}

}  // namespace
}  // namespace bayes
