#include "parameters/fit.hpp"

#include <numeric>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "parameters/fixtures.hpp"
#include "parameters/intervals/intervals.hpp"
#include "parameters/update/state_moves.hpp"

namespace bayes::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

/// a -> b, with a's third state never seen.
Network fit_pair(const ParameterOptions& options) {
  TestContext context;
  const Dataset data = dataset_of({3, 2}, {{{0, 0}, 3}, {{0, 1}, 1}, {{1, 1}, 2}}, context);
  const std::vector variables{category("a", 3), category("b", 2)};
  return fit_parameters(variables, graph_of(2, {{0, 1}}), data, options, context).network;
}

TEST(Priors, GiveTheirTextbookEstimates) {
  EXPECT_THAT(table_in(fit_pair({.prior = Prior::none}), 1),
              Pointwise(DoubleNear(1e-15), {0.75, 0.25, 0.0, 1.0, 0.5, 0.5}));
  EXPECT_THAT(table_in(fit_pair({.prior = Prior::laplace, .prior_strength = 2}), 1),
              Pointwise(DoubleNear(1e-15), {5. / 8, 3. / 8, 2. / 6, 4. / 6, 0.5, 0.5}));
  EXPECT_THAT(table_in(fit_pair({.prior = Prior::bdeu, .prior_strength = 6}), 1),
              Pointwise(DoubleNear(1e-15), {4. / 6, 2. / 6, 0.25, 0.75, 0.5, 0.5}));
}

TEST(Priors, BetaPriorGivesTheWorkedValues) {
  TestContext context;
  const Dataset data = dataset_of({2}, {{{0}, 60}, {{1}, 40}}, context);
  const std::vector variables{category("x", 2)};
  for (const auto& [strength, expected] :
       {std::pair(10.0, 0.427273), std::pair(100.0, 0.55), std::pair(1000.0, 0.672727)}) {
    ParameterOptions options;
    options.variables["x"].prior = {{"1", 0.7 * strength}, {"0", 0.3 * strength}};
    const FittedNetwork fitted = fit_parameters(variables, Dag(1), data, options, context);
    EXPECT_NEAR(table_in(fitted.network, 0)[1], expected, 1e-6);
  }
}

TEST(Priors, TemplateCountsAsRowsDrawnFromIt) {
  const auto model = std::make_shared<Network>(
      std::vector<Node>{{category("a", 3), {}, Table{{0.5, 0.5, 0}}},
                        {category("b", 2), {0}, Table{{0.2, 0.8, 0.6, 0.4, 0.9, 0.1}}}});
  const Network fitted =
      fit_pair({.prior = Prior::template_network, .prior_strength = 10, .template_network = model});
  EXPECT_THAT(table_in(fitted, 1),
              Pointwise(DoubleNear(1e-12), {4. / 9, 5. / 9, 3. / 7, 4. / 7, 0.9, 0.1}));
}

TEST(BackOff, UnseenCombinationFollowsTheParentThatMatters) {
  TestContext context;
  const Dataset data = dataset_of({2, 2, 2},
                                  {{{0, 0, 0}, 90},
                                   {{0, 0, 1}, 10},
                                   {{1, 0, 0}, 90},
                                   {{1, 0, 1}, 10},
                                   {{0, 1, 0}, 10},
                                   {{0, 1, 1}, 90}},
                                  context);
  const std::vector variables{category("idle", 2), category("cause", 2), category("effect", 2)};
  const FittedNetwork fitted =
      fit_parameters(variables, graph_of(3, {{0, 2}, {1, 2}}), data, {}, context);
  EXPECT_NEAR(table_in(fitted.network, 2)[7], 0.9, 0.05);
}

TEST(BackOff, BorrowsFromAdjacentBins) {
  TestContext context;
  std::vector<WeightedRow> rows;
  for (State dose = 0; dose < 20; ++dose) {
    if (dose != 17) rows.push_back({{dose, dose < 10 ? 0 : 1}, 1});
  }
  std::vector variables{category("dose", 20), category("effect", 2)};
  variables[0].codec.type = ValueType::integer;
  const FittedNetwork fitted = fit_parameters(variables, graph_of(2, {{0, 1}}),
                                              dataset_of({20, 2}, rows, context), {}, context);
  EXPECT_GT(table_in(fitted.network, 1)[2 * 17 + 1], 0.7);
}

TEST(BackOff, IsCloserToTheTruthThanLaplaceAndBdeuAndNeverZero) {
  TestContext context;
  double losses[3] = {};
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const Network truth = random_network(
        {.variables = 6, .arc_probability = 0.7, .sharpness = 1. + seed % 4, .compact = true},
        random);
    const Dataset data = sample_rows(truth, 100, 0, random, context);
    const Network fitted = refit(truth, data, {}, context).network;
    for (VariableId id = 0; id < truth.size(); ++id) {
      EXPECT_GT(std::ranges::min(table_in(fitted, id)), 0);
    }
    losses[0] += divergence(truth, fitted);
    losses[1] += divergence(truth, refit(truth, data, {.prior = Prior::laplace}, context).network);
    losses[2] += divergence(truth, refit(truth, data, {.prior = Prior::bdeu}, context).network);
  }
  EXPECT_LT(losses[0], losses[1]);
  EXPECT_LT(losses[0], losses[2]);
}

TEST(BackOff, DoesNotDependOnTheOrderOfTheParents) {
  TestContext context;
  Random random(5);
  const Network truth = random_network({.variables = 4, .arc_probability = 1}, random);
  const Dataset data = sample_rows(truth, 80, 0, random, context);
  Dag turned(truth.size());
  for (VariableId id = 0; id < truth.size(); ++id) {
    for (auto parent = truth.parents(id).rbegin(); parent != truth.parents(id).rend(); ++parent) {
      turned.add_arc(*parent, id);
    }
  }
  EXPECT_NEAR(divergence(refit(truth, data, {}, context).network,
                         fit_parameters(variables_of(truth), turned, data, {}, context).network),
              0, 1e-13);
}

TEST(Fit, CopesWithOneRowNoRowsAndOneState) {
  TestContext context;
  const std::vector variables{category("constant", 1), category("x", 3), category("only", 1)};
  for (const auto& rows : {std::vector<WeightedRow>{{{0, 2, 0}}}, std::vector<WeightedRow>{},
                           std::vector<WeightedRow>{{{unobserved, unobserved, unobserved}}}}) {
    const Network fitted = fit_parameters(variables, graph_of(3, {{0, 1}, {1, 2}}),
                                          dataset_of({1, 3, 1}, rows, context), {}, context)
                               .network;
    EXPECT_EQ(table_in(fitted, 0), std::vector{1.0});
    EXPECT_GT(table_in(fitted, 1)[0], 0.1);
  }
}

TEST(Fit, RefusesAHugeTableByName) {
  TestContext context;
  std::vector variables{category("effect", 2)};
  Dag dag(101);
  for (VariableId parent = 1; parent <= 100; ++parent) {
    variables.push_back(category("cause " + std::to_string(parent), 20));
    dag.add_arc(parent, 0);
  }
  std::vector states(101, 20);
  states[0] = 2;
  const Dataset data = make_dataset(states, 1, false, context);
  EXPECT_THAT([&] { fit_parameters(variables, dag, data, {}, context); },
              ThrowsMessage<Error>(HasSubstr("\"effect\" given its 100 parents")));
}

TEST(StateMoves, MergeAndSplitCounts) {
  TestContext context;
  const std::vector<double> counts{1, 0, 2, 0, 4, 0};
  const FamilyShape from{{2}, 3};
  std::vector<StateMoves> moves{moves_to(std::vector{2, 0}), moves_to(std::vector{1, 0, 1})};
  EXPECT_THAT(move_states(counts, from, {{3}, 2}, moves, context),
              ::testing::ElementsAre(4, 0, 0, 0, 0, 3));
  moves[0][1] = {{0, 0.25}, {1, 0.75}};
  EXPECT_THAT(move_states(counts, from, {{3}, 2}, moves, context),
              ::testing::ElementsAre(1, 0, 3, 0, 0, 3));
}

TEST(CredibleInterval, IsTheBetaDistributionsCentralPart) {
  // Beta(1, 9) has the quantiles 1 - (1 - q)^(1/9).
  const CredibleInterval low = credible_interval(0.1, 10);
  EXPECT_NEAR(low.lower, 1 - std::pow(0.975, 1. / 9), 1e-10);
  EXPECT_NEAR(low.upper, 1 - std::pow(0.025, 1. / 9), 1e-10);
  EXPECT_NEAR(credible_interval(0.9, 10).lower, 1 - low.upper, 1e-10);
}

TEST(CredibleInterval, HoldsTheMeanAtEveryScale) {
  for (const double mean : {0.0, 1e-300, 1e-15, 1e-9, 1e-4, 0.02, 0.5, 0.999999, 1.0}) {
    for (const double concentration : {0.0, 1e-300, 1e-3, 0.01, 1.0, 1e3, 1e6, 1e9, 1e14, 1e300}) {
      const CredibleInterval interval = credible_interval(mean, concentration);
      EXPECT_TRUE(0 <= interval.lower && interval.lower <= mean && mean <= interval.upper &&
                  interval.upper <= 1)
          << mean << " " << concentration;
    }
  }
}

}  // namespace
}  // namespace bayes::testing
