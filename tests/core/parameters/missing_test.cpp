#include <numeric>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "parameters/fixtures.hpp"
#include "parameters/intervals/intervals.hpp"

namespace bayes::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

struct ExpectedCounts {
  std::vector<std::vector<double>> tables;
  double log_likelihood = 0;
};

ExpectedCounts expect_by_enumeration(const Network& network, const Dataset& data) {
  ExpectedCounts expected;
  for (VariableId id = 0; id < network.size(); ++id) {
    expected.tables.emplace_back(table_in(network, id).size());
  }
  for (std::size_t row = 0; row < data.rows; ++row) {
    Evidence evidence(network.size());
    data.read_row(row, evidence.states);
    const double total = brute_force(network, evidence).evidence_probability;
    expected.log_likelihood += data.weight(row) * std::log(total);
    enumerate(network, evidence, [&](std::span<const State> states, double chance) {
      for (VariableId id = 0; id < network.size(); ++id) {
        std::size_t cell = 0;
        for (const VariableId member : family_of(network.dag(), id)) {
          cell = cell * network.states(member) + states[member];
        }
        expected.tables[id][cell] += data.weight(row) * chance / total;
      }
    });
  }
  return expected;
}

TEST(Em, ExpectedCountsAndLikelihoodEqualBruteForce) {
  TestContext context;
  for (int seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Network truth = random_network({.variables = 6, .min_states = 1, .zeros = 0.1}, random);
    Dataset data = sample_rows(truth, 50, 0.15 * (1 + seed % 4), random, context);
    for (std::size_t row = 0; row < data.rows; ++row)
      data.weights.push_back(0.1 + random.uniform());
    const FittedNetwork fitted =
        refit(truth, data, {.prior = seed % 2 == 0 ? Prior::none : Prior::back_off}, context);
    const ExpectedCounts expected = expect_by_enumeration(fitted.network, data);
    EXPECT_NEAR(reported(fitted, "log_likelihood"), expected.log_likelihood, 1e-9);
    for (VariableId id = 0; id < truth.size(); ++id) {
      EXPECT_THAT(fitted.network.node(id).statistics.counts,
                  Pointwise(DoubleNear(1e-9), expected.tables[id]));
    }
  }
}

TEST(Em, ObjectiveNeverFalls) {
  TestContext context;
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Network truth = random_network({.sharpness = 3}, random);
    const Dataset data = sample_rows(truth, 200, 0.5, random, context);
    double before = -1e300;
    for (int iterations = 1; iterations <= 25; ++iterations) {
      const double after = reported(
          refit(truth, data,
                {.prior = Prior::none, .max_iterations = iterations, .intervals = false}, context),
          "log_likelihood");
      EXPECT_GE(after, before - 1e-9) << seed << " " << iterations;
      before = after;
    }
  }
}

/// a -> b, where b is missing in some rows.
Network fit_monotone(Missing missing) {
  TestContext context;
  const Dataset data = dataset_of(
      {2, 2}, {{{0, 0}, 30}, {{0, 1}, 10}, {{1, 0}, 10}, {{1, 1}, 50}, {{0, unobserved}, 100}},
      context);
  return fit_parameters(std::vector{category("a", 2), category("b", 2)}, graph_of(2, {{0, 1}}),
                        data, {.prior = Prior::none, .missing = missing}, context)
      .network;
}

TEST(MissingMethods, GiveTheirClosedFormsOnMonotoneData) {
  const auto expect = [](Missing missing, double a_first, double b_first, double tolerance) {
    const Network fitted = fit_monotone(missing);
    EXPECT_NEAR(table_in(fitted, 0)[0], a_first, tolerance) << name_of(missing, missing_methods);
    EXPECT_NEAR(table_in(fitted, 1)[0], b_first, tolerance) << name_of(missing, missing_methods);
  };
  expect(Missing::em, 0.7, 0.75, 1e-5);
  expect(Missing::gradient, 0.7, 0.75, 1e-3);
  expect(Missing::stochastic_em, 0.7, 0.75, 0.03);
  expect(Missing::gibbs, 0.7, 0.75, 0.03);
  expect(Missing::hard_em, 0.7, 130. / 140, 1e-12);
  expect(Missing::mode, 0.7, 30. / 140, 1e-12);
  expect(Missing::drop_rows, 0.4, 0.75, 1e-12);
}

TEST(MissingMethods, NullsAddNoCertainty) {
  for (const auto& method : missing_methods) {
    const double rows = fit_monotone(method.value).node(1).statistics.concentrations[0];
    EXPECT_LT(rows, 75) << method.name;
    if (method.value == Missing::em) {
      EXPECT_NEAR(rows, 40, 0.01);
    }
  }
}

TEST(MissingMethods, AgreeOnScatteredNullsWithNoCompleteRow) {
  TestContext context;
  Random random(3);
  const Network truth = random_network({.variables = 6, .sharpness = 3}, random);
  Dataset data = sample_rows(truth, 4000, 0.15, random, context);
  for (std::size_t row = 0; row < data.rows; ++row) data.columns[row % 6].set(row, unobserved);
  const auto fit = [&](Missing missing) {
    return refit(truth, data, {.prior = Prior::laplace, .missing = missing}, context);
  };
  const FittedNetwork em = fit(Missing::em);
  EXPECT_TRUE(std::get<bool>(em.report.at("converged")));
  EXPECT_LT(divergence(truth, em.network), 0.02);
  EXPECT_LT(divergence(em.network, fit(Missing::gradient).network), 1e-5);
  EXPECT_LT(divergence(em.network, fit(Missing::stochastic_em).network), 1e-3);
  EXPECT_LT(divergence(em.network, fit(Missing::gibbs).network), 1e-3);
  EXPECT_GT(divergence(truth, fit(Missing::hard_em).network), divergence(truth, em.network));
  EXPECT_GT(divergence(truth, fit(Missing::mode).network), divergence(truth, em.network));
  EXPECT_THROW(fit(Missing::drop_rows), Error);
}

TEST(MissingMethods, DoNotDependOnThreadsOrRowOrder) {
  TestContext one(1);
  TestContext four(4);
  Random random(4);
  const Network truth = random_network({.variables = 16}, random);
  const Dataset data = sample_rows(truth, 3000, 0.2, random, one);
  std::vector<std::uint32_t> order(data.rows);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const Dataset shuffled = select_rows(data, order, four);
  for (const Missing missing : {Missing::em, Missing::hard_em, Missing::gibbs}) {
    const ParameterOptions options{.missing = missing, .max_iterations = 8};
    EXPECT_EQ(refit(truth, data, options, one).network,
              refit(truth, shuffled, options, four).network);
  }
}

TEST(CredibleIntervals, CoverTheTruthDespiteNulls) {
  TestContext context;
  for (const int variables : {4, 14}) {
    double cells = 0;
    double covered = 0;
    for (int seed = 0; seed < 120 / variables; ++seed) {
      Random random(seed);
      const Network truth = random_network({.variables = variables, .max_parents = 2}, random);
      const Dataset data = sample_rows(truth, 1500, 0.3, random, context);
      const Network fitted = refit(truth, data, {.prior = Prior::laplace}, context).network;
      for (VariableId id = 0; id < truth.size(); ++id) {
        const std::vector<double> chances = table_in(truth, id);
        const std::vector<double> means = table_in(fitted, id);
        for (std::size_t cell = 0; cell < chances.size(); ++cell, ++cells) {
          const CredibleInterval interval = credible_interval(
              means[cell], fitted.node(id).statistics.concentrations[cell / truth.states(id)]);
          covered += interval.lower <= chances[cell] && chances[cell] <= interval.upper ? 1 : 0;
        }
      }
    }
    EXPECT_NEAR(covered / cells, 0.95, 0.025) << variables;
  }
}

Network three_clusters() {
  std::vector<Node> nodes{{category("cluster", 3), {}, Table{{0.5, 0.3, 0.2}}}};
  for (int sign = 0; sign < 6; ++sign) {
    Table table{{0.9, 0.1, 0.9, 0.1, 0.9, 0.1}};
    std::swap(table.probabilities[sign % 3 * 2], table.probabilities[sign % 3 * 2 + 1]);
    nodes.push_back({category("sign " + std::to_string(sign), 2), {0}, table});
  }
  return Network(std::move(nodes));
}

TEST(HiddenVariable, FindsTheClusters) {
  TestContext context;
  Random random(1);
  const Network truth = three_clusters();
  Dataset data = sample_rows(truth, 5000, 0.05, random, context);
  data.columns[0] = Column(3, data.rows);
  for (const Missing missing :
       {Missing::em, Missing::hard_em, Missing::stochastic_em, Missing::gibbs, Missing::gradient}) {
    std::vector<double> shares =
        table_in(refit(truth, data, {.missing = missing}, context).network, 0);
    std::ranges::sort(shares);
    EXPECT_THAT(shares, Pointwise(DoubleNear(0.03), {0.2, 0.3, 0.5}))
        << name_of(missing, missing_methods);
  }
  EXPECT_THROW(refit(truth, data, {.missing = Missing::mode}, context), Error);
}

TEST(HiddenVariable, KeepsTheMeaningThatATemplatePriorGivesIt) {
  TestContext context;
  Random random(1);
  const auto truth = std::make_shared<Network>(three_clusters());
  Dataset data = sample_rows(*truth, 5000, 0, random, context);
  data.columns[0] = Column(3, data.rows);
  const FittedNetwork fitted =
      refit(*truth, data, {.prior = Prior::template_network, .template_network = truth}, context);
  EXPECT_LT(divergence(*truth, fitted.network), 0.01);
}

}  // namespace
}  // namespace bayes::testing
