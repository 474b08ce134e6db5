#include <algorithm>
#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "inference/inference.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

struct RowCase {
  const Network& network;
  ExactInference& solver;
  Context& context;
  Random& random;
  Evidence row;
  std::vector<VariableId> missing{};
};

/// Each pattern of missing variables comes three times, so that cached plans meet other states.
template <class Check>
void for_random_rows(int networks, Check check) {
  for (int seed = 0; seed < networks; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<Node> nodes = testing::random_network({.variables = 7,
                                                       .min_states = seed % 4 == 0 ? 1 : 2,
                                                       .zeros = seed % 3 * 0.15,
                                                       .compact = seed % 2 == 0,
                                                       .sparse = seed / 2 % 3 * 0.4},
                                                      random)
                                  .release();
    for (Node& node : nodes) {
      if (node.variable.size() == 3 && random.below(2) == 0) node.variable.domain.null_state = 2;
    }
    const Network network(std::move(nodes));
    testing::TestContext context;
    ExactInference solver(network, context);
    for (int round = 0; round < 9; ++round) {
      Random pattern(seed, round / 3);
      RowCase example{network, solver, context, random, Evidence(network.size())};
      for (VariableId id = 0; id < network.size(); ++id) {
        if (pattern.below(9) < 1 + round / 3 * 3) {
          example.missing.push_back(id);
        } else {
          example.row.states[id] = random.below(network.states(id));
        }
      }
      check(example);
    }
  }
}

/// The weight of each combination of `wanted` that uses only ordinary states.
std::map<std::vector<State>, double> ordinary_completions(const RowCase& example,
                                                          std::span<const VariableId> wanted) {
  std::map<std::vector<State>, double> weights;
  testing::enumerate(example.network, example.row,
                     [&](std::span<const State> states, double weight) {
                       std::vector<State> filled = example.row.states;
                       for (const VariableId id : wanted) {
                         filled[id] = states[id];
                         if (states[id] >= example.network.variable(id).ordinary_states()) return;
                       }
                       if (weight > 0) weights[filled] += weight;
                     });
  return weights;
}

TEST(ExactRows, ProbabilitiesAreBruteForces) {
  for_random_rows(60, [](RowCase& example) {
    const auto expected = testing::brute_force(example.network, example.row);
    EXPECT_NEAR(std::exp(example.solver.log_probability(example.row.states, example.context)),
                expected.evidence_probability, 1e-13);
    const bool possible = expected.evidence_probability > 0;
    ASSERT_EQ(example.solver.solve_marginals(example.row.states, example.missing, example.context),
              possible);
    for (const VariableId id : possible ? example.missing : std::vector<VariableId>()) {
      const auto found = example.solver.marginal(id);
      EXPECT_THAT(std::vector(found.begin(), found.end()),
                  Pointwise(DoubleNear(1e-11), expected.marginals[id]));
    }
  });
}

TEST(ExactRows, PosteriorIgnoresTheTargetAndReadsOnlyWhatItNeeds) {
  for_random_rows(60, [](RowCase& example) {
    const VariableId target = example.random.below(example.network.size());
    std::vector<State> row = example.row.states;
    example.row.states[target] = unobserved;
    const auto expected = testing::brute_force(example.network, example.row);
    const std::vector<VariableId> needed = example.solver.needed_for(target, example.context);
    if (std::ranges::none_of(needed, [&](VariableId id) { return row[id] == unobserved; })) {
      for (VariableId id = 0; id < example.network.size(); ++id) {
        if (!std::ranges::binary_search(needed, id))
          row[id] = example.random.below(example.network.states(id) + 1) - 1;
      }
    }
    std::vector<double> found(example.network.states(target));
    ASSERT_EQ(example.solver.posterior(row, target, found, example.context),
              expected.evidence_probability > 0);
    if (expected.evidence_probability == 0) return;
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-11), expected.marginals[target]));
  });
}

TEST(ExactRows, FillsTheLikeliestOrdinaryStates) {
  for_random_rows(60, [](RowCase& example) {
    const auto wanted = std::span(example.missing).subspan(example.missing.size() / 3);
    auto weights = ordinary_completions(example, wanted);
    std::vector<State> row = example.row.states;
    ASSERT_EQ(example.solver.fill_likeliest(row, wanted, FillStates::ordinary, example.context),
              !weights.empty());
    for (const VariableId id : std::span(example.missing).first(example.missing.size() / 3)) {
      if (weights.empty()) return;
      EXPECT_EQ(row[id], unobserved);
    }
    const double found = weights.contains(row) ? weights[row] : 0;
    for (const auto& entry : weights) EXPECT_GE(found, entry.second * (1 - 1e-10));
  });
}

TEST(ExactRows, RandomFillsFollowThePosterior) {
  for_random_rows(12, [](RowCase& example) {
    constexpr int draws = 1000;
    const auto wanted =
        std::span(example.missing).first(std::min<std::size_t>(2, example.missing.size()));
    const auto weights = ordinary_completions(example, wanted);
    std::map<std::vector<State>, double> shares;
    for (int draw = 0; draw < draws; ++draw) {
      std::vector<State> row = example.row.states;
      const bool filled = example.solver.fill_random(row, wanted, FillStates::ordinary,
                                                     example.random, example.context);
      ASSERT_EQ(filled, !weights.empty());
      if (!filled) return;
      ASSERT_TRUE(weights.contains(row));
      shares[row] += 1.0 / draws;
    }
    double total = 0;
    for (const auto& entry : weights) total += entry.second;
    for (const auto& [row, weight] : weights) {
      EXPECT_NEAR(shares[row], weight / total, 5 * std::sqrt(weight / total / draws) + 1.0 / draws);
    }
  });
}

TEST(ExactRows, AddsExpectedCounts) {
  for_random_rows(60, [](RowCase& example) {
    const Network& network = example.network;
    std::vector<std::vector<double>> found(network.size());
    for (VariableId id = 0; id < network.size(); ++id) {
      if (const auto* table = std::get_if<Table>(&network.node(id).distribution))
        found[id].resize(table->probabilities.size());
    }
    auto expected = found;
    const double total = testing::brute_force(network, example.row).evidence_probability;
    testing::enumerate(network, example.row, [&](std::span<const State> states, double weight) {
      for (VariableId id = 0; id < network.size() && weight > 0; ++id) {
        std::size_t cell = 0;
        for (const VariableId parent : network.parents(id))
          cell = cell * network.states(parent) + states[parent];
        if (!expected[id].empty())
          expected[id][cell * network.states(id) + states[id]] += 2 * weight / total;
      }
    });
    if (total == 0) return;
    // A missing variable's family is in its piece.
    for (const VariableId id : example.missing) {
      std::vector<std::span<double>> tables(network.size());
      tables[id] = found[id];
      example.solver.add_component_counts(example.row.states, id, 2, tables, example.context);
      EXPECT_THAT(found[id], Pointwise(DoubleNear(1e-11), expected[id]));
    }
  });
}

TEST(ExactRows, CachedPlansFollowNewParameters) {
  Random random(1);
  auto compiled =
      CompiledNetwork::owning(testing::random_network({.arc_probability = 0.7}, random));
  const Network& network = compiled.network();
  testing::TestContext context;
  ExactInference solver(compiled, context);
  Evidence row(network.size());
  const VariableId last = network.topological_order().back();
  row.states[last] = 0;
  for (int round = 0; round < 4; ++round) {
    Table table = std::get<Table>(network.node(last).distribution);
    std::ranges::reverse(table.probabilities);
    compiled.change_distributions(
        [&](VariableId id) {
          return id == last ? std::optional<Distribution>(table) : std::nullopt;
        },
        context);
    EXPECT_NEAR(std::exp(solver.log_probability(row.states, context)),
                testing::brute_force(network, row).evidence_probability, 1e-13);
  }
}

TEST(ExactRows, MemoryStaysFlatOverManyPatterns) {
  Random random(2);
  const Network network =
      testing::random_network({.variables = 60, .max_parents = 2, .arc_probability = 0.06}, random);
  testing::TestContext context(1, 8'000'000);
  ExactInference solver(network, context);
  for (int round = 0; round < 5000; ++round) {
    std::vector<State> row(network.size(), 0);
    for (State& state : row) state -= random.below(2);
    ASSERT_TRUE(std::isfinite(solver.log_probability(row, context)));
  }
  EXPECT_LT(context.budget.used(), 400'000U);
}

}  // namespace
}  // namespace bayes
