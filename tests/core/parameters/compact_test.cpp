#include <bit>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "parameters/cells.hpp"
#include "parameters/fixtures.hpp"

namespace bayes::testing {
namespace {

/// Independent causes with the states "0" and "1", and then their effect.
Network causes_and_effect(int causes, double present, int states, Distribution distribution) {
  std::vector<Node> nodes;
  std::vector<VariableId> parents;
  for (VariableId id = 0; id < causes; ++id) {
    nodes.push_back(
        {category("cause " + std::to_string(id), 2), {}, Table{{1 - present, present}}});
    parents.push_back(id);
  }
  nodes.push_back({category("effect", states), parents, std::move(distribution)});
  return Network(std::move(nodes));
}

Network noisy_or_of(int causes, double present) {
  Noisy noisy{.dominance = {0, 1}, .leak = {0.95, 0.05}};
  for (int cause = 0; cause < causes; ++cause) {
    const double effect = 0.2 + 0.1 * (cause % 8);
    noisy.effects.push_back({1, 0, 1 - effect, effect});
  }
  return causes_and_effect(causes, present, 2, noisy);
}

Network learn_as(DistributionKind kind, const Network& truth, std::size_t rows, double nulls,
                 TestContext& context) {
  Random random(7);
  return refit(truth, sample_rows(truth, rows, nulls, random, context),
               {.max_iterations = 40, .distribution = kind}, context)
      .network;
}

void expect_same_cells(const Network& truth, const Network& fitted, double tolerance) {
  EXPECT_THAT(cells_of(fitted.nodes().back().distribution),
              ::testing::Pointwise(::testing::DoubleNear(tolerance),
                                   cells_of(truth.nodes().back().distribution)));
}

TEST(NoisyLearning, RecoversANoisyOrAlsoWithNulls) {
  TestContext context;
  const Network truth = noisy_or_of(6, 0.25);
  for (const double nulls : {0.0, 0.2}) {
    expect_same_cells(truth, learn_as(DistributionKind::noisy_or, truth, 30'000, nulls, context),
                      0.025);
  }
}

TEST(NoisyLearning, RecoversANoisyOrTooWideForATable) {
  TestContext context;
  const Network truth = noisy_or_of(60, 0.03);
  expect_same_cells(truth, learn_as(DistributionKind::noisy_or, truth, 50'000, 0, context), 0.08);
  EXPECT_THAT(context.host.notices, ::testing::IsEmpty());
}

TEST(NoisyLearning, DrawsTheNullsOfAWideFamily) {
  TestContext context;
  const Network truth = noisy_or_of(20, 0.08);
  expect_same_cells(truth, learn_as(DistributionKind::noisy_or, truth, 6000, 0.02, context), 0.12);
  EXPECT_THAT(context.host.notices, ::testing::ElementsAre(::testing::HasSubstr("stochastic_em")));
}

TEST(NoisyLearning, RecoversTheOtherGates) {
  TestContext context;
  const Network all = causes_and_effect(
      2, 0.7, 2, Noisy{Gate::noisy_and, {1, 0}, {{0.8, 0.2, 0, 1}, {0.5, 0.5, 0, 1}}, {0.1, 0.9}});
  expect_same_cells(all, learn_as(DistributionKind::noisy_and, all, 30'000, 0, context), 0.02);
  const Network highest =
      causes_and_effect(2, 0.4, 3,
                        Noisy{Gate::noisy_max,
                              {0, 1, 2},
                              {{1, 0, 0, 0.2, 0.5, 0.3}, {1, 0, 0, 0.5, 0.1, 0.4}},
                              {0.9, 0.07, 0.03}});
  expect_same_cells(highest, learn_as(DistributionKind::noisy_max, highest, 30'000, 0, context),
                    0.02);
  const Network lowest =
      causes_and_effect(2, 0.6, 3,
                        Noisy{Gate::noisy_min,
                              {2, 1, 0},
                              {{0.3, 0.5, 0.2, 0, 0, 1}, {0.4, 0.1, 0.5, 0, 0, 1}},
                              {0.03, 0.07, 0.9}});
  expect_same_cells(lowest, learn_as(DistributionKind::noisy_min, lowest, 30'000, 0, context),
                    0.02);
}

TEST(NoisyLearning, FindsTheNeutralStateOfAParentWithoutTellingLabels) {
  TestContext context;
  std::vector<Node> nodes =
      causes_and_effect(1, 0.5, 2, Noisy{Gate::noisy_or, {0, 1}, {{0.3, 0.7, 1, 0}}, {0.9, 0.1}})
          .release();
  nodes[0].variable.domain.states = {"damp", "dry"};
  const Network truth(std::move(nodes));
  expect_same_cells(truth, learn_as(DistributionKind::noisy_or, truth, 20'000, 0, context), 0.02);
}

const DecisionGraph& graph_in(const Network& network) {
  return std::get<DecisionGraph>(network.nodes().back().distribution);
}

TEST(TreeLearning, RecoversATreeAmongIdleParents) {
  TestContext context;
  const DecisionGraph tree{{{3, {~0, 1}}, {1, {~1, ~2}}}, {0.95, 0.05, 0.4, 0.6, 0.1, 0.9}};
  for (const auto& [causes, nulls] : {std::pair(40, 0.0), std::pair(6, 0.2), std::pair(20, 0.05)}) {
    const Network truth = causes_and_effect(causes, 0.5, 2, tree);
    const Network fitted = learn_as(DistributionKind::tree, truth, 5000, nulls, context);
    ASSERT_EQ(graph_in(fitted).splits, tree.splits);
    expect_same_cells(truth, fitted, 0.04);
  }
}

TEST(TreeLearning, DiagramSharesLeavesAndSubgraphs) {
  TestContext context;
  std::vector<double> parity;
  for (unsigned row = 0; row < 16; ++row) {
    const double odd = std::popcount(row) % 2 == 1 ? 0.9 : 0.1;
    parity.insert(parity.end(), {1 - odd, odd});
  }
  const Network truth = causes_and_effect(4, 0.5, 2, Table{parity});
  const Network tree = learn_as(DistributionKind::tree, truth, 5000, 0, context);
  const Network diagram = learn_as(DistributionKind::diagram, truth, 5000, 0, context);
  EXPECT_EQ(graph_in(tree).leaves.size(), 32);
  EXPECT_EQ(graph_in(diagram).leaves.size(), 4);
  EXPECT_LT(graph_in(diagram).splits.size(), graph_in(tree).splits.size());
  EXPECT_LT(divergence(truth, diagram), divergence(truth, tree));
}

TEST(CompactLearning, ATemplateKeepsItsForms) {
  TestContext context;
  for (int seed = 0; seed < 15; ++seed) {
    Random random(seed);
    const auto truth = std::make_shared<Network>(random_network({.compact = true}, random));
    const Dataset data = sample_rows(*truth, 3000, seed % 3 * 0.1, random, context);
    const Prior prior = seed % 2 == 0 ? Prior::back_off : Prior::template_network;
    const Network fitted =
        refit(*truth, data, {.prior = prior, .template_network = truth}, context).network;
    for (VariableId id = 0; id < truth->size(); ++id) {
      EXPECT_EQ(fitted.node(id).distribution.index(), truth->node(id).distribution.index());
    }
    EXPECT_LT(divergence(*truth, fitted), 0.04) << seed;
  }
}

TEST(CompactLearning, RefusesRowsThatADeterministicNodeRulesOut) {
  TestContext context;
  const auto copy = std::make_shared<Network>(causes_and_effect(1, 0.5, 2, Deterministic{{0, 1}}));
  const Dataset data = dataset_of({2, 2}, {{{0, 1}}, {{1, unobserved}}}, context);
  EXPECT_THAT([&] { refit(*copy, data, {.template_network = copy}, context); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("\"effect\"")));
}

}  // namespace
}  // namespace bayes::testing
