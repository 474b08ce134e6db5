// Sparse tables at sizes past brute force. Small ones are among the random networks of each
// engine's own tests.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "inference/approximate/approximate.hpp"
#include "inference/inference.hpp"
#include "model/sparse_links.hpp"
#include "support/errors.hpp"
#include "support/random_network.hpp"
#include "support/sparse_network.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using Outline = std::vector<testing::NodeOutline>;

constexpr std::size_t small_memory = 32 << 20;

/// Large variables joined in every way that learning may join them, with `size` states or so.
std::vector<Outline> sparse_shapes(int size) {
  return {// A chain, each way round, with a small variable at each end.
          {{size}, {size / 2, {0}, 2}, {size / 3, {1}, 1}, {3, {0}}, {2, {2}}},
          {{size / 3}, {size / 2, {0}, 5}, {size, {1}, 5}, {3, {0}}, {2, {2}}},
          // A star below a small variable.
          {{3}, {size, {0}}, {size, {1}, 2}, {size, {1}, 3}, {size / 2, {1}, 1}, {2, {3}}},
          // A loop through small variables, and a triangle.
          {{size}, {size, {0}, 2}, {3, {0}}, {2, {1, 2}}},
          {{3}, {size, {0}}, {size, {1}, 2}, {2, {0, 2}}},
          // A small parent beside the large one.
          {{size}, {3}, {size, {0, 1}, 2}, {size, {2}, 2}, {2, {3}}}};
}

std::vector<VariableId> all_variables_of(const Network& network) {
  std::vector<VariableId> all(network.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

double log_joint(const Network& network, std::span<const State> states) {
  double sum = 0;
  for (VariableId id = 0; id < network.size(); ++id)
    sum += std::log(network.probability_at(id, states));
  return sum;
}

TEST(SparseInference, AgreesWithFullTables) {
  Random random(1);
  testing::TestContext context;
  for (const Outline& outline : sparse_shapes(150)) {
    const Network network = testing::sparse_network(outline, random);
    const Network full = testing::with_full_tables(network);
    ExactInference engine(network, context);
    ExactInference reference(full, context);
    const std::vector<VariableId> all = all_variables_of(network);
    for (int trial = 0; trial < 12; ++trial) {
      const Evidence evidence = testing::random_evidence(network, trial % 3 * 0.25, random);
      EXPECT_NEAR(engine.log_probability(evidence, context),
                  reference.log_probability(evidence, context), 1e-11);
      const Marginals found = engine.posterior(evidence, all, context);
      const Marginals expected = reference.posterior(evidence, all, context);
      for (const VariableId id : all)
        EXPECT_THAT(found[id], Pointwise(DoubleNear(1e-13), expected[id]));
      const std::vector<VariableId> some{trial % network.size(), (trial + 2) % network.size()};
      EXPECT_THAT(engine.joint(evidence, some, context),
                  Pointwise(DoubleNear(1e-13), reference.joint(evidence, some, context)));
      const auto ranked = engine.most_probable(evidence, trial < 6 ? all : some, 5, context);
      const auto truth = reference.most_probable(evidence, trial < 6 ? all : some, 5, context);
      ASSERT_EQ(ranked.size(), truth.size());
      for (std::size_t rank = 0; rank < truth.size(); ++rank) {
        EXPECT_NEAR(ranked[rank].log_probability, truth[rank].log_probability, 1e-11);
      }
    }
  }
}

TEST(SparseInference, WorkFollowsTheStatesAndListedCells) {
  constexpr int size = 20'000;
  // A table between two of the large variables would have 60 to 400 million cells.
  const ExactOptions linear{.max_operations = 400.0 * size};
  Random random(2);
  for (const Outline& outline : sparse_shapes(size)) {
    const Network network = testing::sparse_network(outline, random);
    testing::TestContext context(1, small_memory);
    ExactInference engine(network, context);
    const std::vector<VariableId> all = all_variables_of(network);
    const Marginals prior = engine.posterior(Evidence(network.size()), all, context, linear);
    for (const VariableId seen : all) {
      SCOPED_TRACE(seen);
      Evidence evidence(network.size());
      evidence.states[seen] = 1;
      const double log_evidence = engine.log_probability(evidence, context, linear);
      EXPECT_NEAR(log_evidence, std::log(prior[seen][1]), 1e-10);

      const Marginals posterior = engine.posterior(evidence, all, context, linear);
      const VariableId other = (seen + 2) % network.size();
      Evidence both = evidence;
      both.states[other] = 0;
      EXPECT_NEAR(engine.log_probability(both, context, linear) - log_evidence,
                  std::log(posterior[other][0]), 1e-10);
      EXPECT_NEAR(engine.joint(evidence, {&other, 1}, context, linear)[0], posterior[other][0],
                  1e-13);

      const Explanation best = engine.most_probable(evidence, all, 1, context, linear).front();
      EXPECT_NEAR(best.log_probability, log_joint(network, best.states) - log_evidence, 1e-10);
      PosteriorSampler sampler(network, evidence, context);
      EXPECT_LE(log_joint(network, sampler.draw(random)), log_joint(network, best.states) + 1e-10);
    }
    std::vector<int> states(outline.size());
    std::ranges::transform(outline, states.begin(), &testing::NodeOutline::states);
    EXPECT_LT(junction_tree_cells(network.dag(), states, context, sparse_links(network)),
              100.0 * size);
  }
}

TEST(SparseInference, RowsWithAnyPatternOfNullsGetTheEnginesAnswers) {
  Random random(3);
  for (const Outline& outline : sparse_shapes(6000)) {
    const Network network = testing::sparse_network(outline, random);
    testing::TestContext context(1, small_memory);
    ExactInference engine(network, context);
    ExactInference solver(network, context);
    for (int trial = 0; trial < 3 << network.size(); ++trial) {
      Evidence row(network.size());
      std::vector<VariableId> missing;
      for (VariableId id = 0; id < network.size(); ++id) {
        if ((trial >> id & 1) == 0) {
          missing.push_back(id);
        } else {
          row.states[id] = random.below(network.states(id));
        }
      }
      EXPECT_NEAR(solver.log_probability(row.states, context), engine.log_probability(row, context),
                  1e-10);
      if (missing.empty()) continue;
      ASSERT_TRUE(solver.solve_marginals(row.states, missing, context));
      const Marginals expected = engine.posterior(row, missing, context);
      for (std::size_t index = 0; index < missing.size(); ++index) {
        EXPECT_NEAR(solver.marginal(missing[index])[1], expected[index][1], 1e-13);
      }
      const double best = engine.most_probable(row, missing, 1, context).front().log_probability +
                          engine.log_probability(row, context);
      ASSERT_TRUE(solver.fill_likeliest(row.states, missing, FillStates::all, context));
      EXPECT_NEAR(log_joint(network, row.states), best, 1e-10);
    }
  }
}

TEST(SparseInference, SumsOutTheMiddleOfAChainByConditioningWhenMemoryIsShort) {
  Random random(7);
  const Network network = testing::sparse_network({{4000}, {4000, {0}, 2}, {100, {1}, 2}}, random);
  testing::TestContext ample;
  testing::TestContext tight(1, 3 << 20);
  const std::vector<VariableId> ends{0, 2};
  const double best =
      std::ranges::max(ExactInference(network, ample).joint(Evidence(3), ends, ample));
  const auto found = ExactInference(network, tight)
                         .most_probable(Evidence(3), ends, 1, tight, {.max_operations = 5e7});
  EXPECT_NEAR(found.front().log_probability, std::log(best), 1e-11);
}

TEST(SparseInference, KeepsItsDigitsWhereProbabilitiesUnderflow) {
  Random random(4);
  std::vector<Node> nodes =
      testing::sparse_network({{30}, {30, {0}, 2}, {30, {1}, 2}}, random).release();
  Evidence evidence(3);
  for (int finding = 0; finding < 6; ++finding) {
    Table table;
    for (State state = 0; state < 30; ++state) {
      table.probabilities.insert(table.probabilities.end(), {1e-80 * (1 + random.below(9)), 1});
    }
    nodes.push_back({{'f' + std::to_string(finding), {"yes", "no"}}, {finding % 3}, table});
    evidence.states.push_back(0);
  }
  const Network network(std::move(nodes));
  const Network full = testing::with_full_tables(network);
  testing::TestContext context;
  ExactInference engine(network, context);
  ExactInference reference(full, context);
  const std::vector<VariableId> chain{0, 1, 2};
  const Marginals found = engine.posterior(evidence, chain, context);
  const Marginals expected = reference.posterior(evidence, chain, context);
  for (const VariableId id : chain)
    EXPECT_THAT(found[id], Pointwise(DoubleNear(1e-11), expected[id]));
  const auto ranked = engine.most_probable(evidence, chain, 4, context);
  const auto truth = reference.most_probable(evidence, chain, 4, context);
  for (std::size_t rank = 0; rank < 4; ++rank) {
    EXPECT_NEAR(ranked[rank].log_probability, truth[rank].log_probability, 1e-10);
  }
}

TEST(SparseInference, ParentsWithMoreCombinationsThanAnIntegerHolds) {
  Random random(5);
  std::vector<Node> nodes =
      testing::sparse_network({{60'000}, {60'000}, {60'000}}, random).release();
  const std::uint64_t last = 60'000ULL * 60'000 * 60'000 - 1;
  nodes.push_back({{"child", {"a", "b"}},
                   {0, 1, 2},
                   SparseTable{{last}, {0, 1}, {1}, {0.8}, {0.2}, {0.5, 0.5}}});
  const Network network(std::move(nodes));
  testing::TestContext context(1, small_memory);
  ExactInference engine(network, context);
  const VariableId child = 3;
  Evidence evidence(4);
  EXPECT_THAT(testing::error_text([&] {
                engine.posterior(evidence, {&child, 1}, context);
              }),
              HasSubstr("exact inference would take"));
  evidence.states = {59'999, unobserved, 59'999, unobserved};
  const double listed = std::get<Table>(network.node(1).distribution).probabilities.back();
  EXPECT_NEAR(engine.posterior(evidence, {&child, 1}, context)[0][1], 0.5 + 0.4 * listed, 1e-12);
  evidence.states[1] = 59'999;
  const Estimate sampled = ApproximateInference(network).posterior(
      evidence, {&child, 1}, {.method = Approximation::likelihood_weighting, .samples = 10'000},
      context);
  EXPECT_NEAR(sampled.probabilities[0][1], 0.9, 0.02);
}

TEST(SparseInference, RowsFollowATableThatBecomesSparse) {
  Random random(6);
  const Network sparse = testing::sparse_network({{9}, {9, {0}, 2}, {2, {1}}}, random);
  auto compiled =
      CompiledNetwork::owning(testing::sparse_network({{9}, {9, {0}}, {2, {1}}}, random));
  const Network& network = compiled.network();
  testing::TestContext context;
  ExactInference solver(compiled, context);
  Evidence row(3);
  row.states[2] = 1;
  for (int use = 0; use < 3; ++use) solver.log_probability(row.states, context);
  compiled.change_distributions(
      [&](VariableId id) {
        return id == 1 ? std::optional(sparse.node(1).distribution) : std::nullopt;
      },
      context);
  EXPECT_NEAR(solver.log_probability(row.states, context),
              std::log(testing::brute_force(network, row).evidence_probability), 1e-12);
}

}  // namespace
}  // namespace bayes
