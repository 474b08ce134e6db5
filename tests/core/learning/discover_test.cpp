#include "learning/discovery/discover.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "graph/equivalence.hpp"
#include "learning/discovery/gaussian_em.hpp"
#include "structure/learn_structure.hpp"
#include "support/all_graphs.hpp"
#include "support/linear_network.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

std::vector<Variable> variables_to_discover(const Network& network) {
  std::vector<Variable> variables;
  for (const Node& node : network.nodes()) variables.push_back(node.variable);
  return variables;
}

/// 0 -> 2 <- 1, 2 -> 3 -> 4, 3 -> 5.
Dag fork_below_collider() {
  Dag dag(6);
  for (const Arc arc : {Arc{0, 2}, {1, 2}, {2, 3}, {3, 4}, {3, 5}}) {
    dag.add_arc(arc.parent, arc.child);
  }
  return dag;
}

TEST(Discover, EveryAlgorithmKeepsConstraintsThatContradictTheData) {
  TestContext context(2);
  for (int seed = 0; seed < 25; ++seed) {
    Random random(seed);
    const Network network = random_network({.variables = 8, .sharpness = 3}, random);
    const Dataset data = sample_rows(network, 1000, 0, random, context);
    const Dataset numbers = LinearNetwork(network.dag(), random).sample(200, 0, random);
    const Dag forest = numbered_constraints(8, {.max_parents = 1}).conform(any_dag(8, 0.5, random));
    for (const auto& [name, algorithm] : algorithms) {
      if (algorithm == Algorithm::naive_bayes || algorithm == Algorithm::tan) continue;
      const bool is_tree = algorithm == Algorithm::chow_liu || algorithm == Algorithm::polytree;
      const StructureOptions options{
          .algorithm = algorithm,
          .constraints = constraints_kept_by(is_tree ? forest : any_dag(8, 0.3, random), random),
          .genetic = {.population = 6, .generations = 3}};
      EXPECT_TRUE(satisfies(learn_structure(data, options, context).dag, options.constraints))
          << name << seed;
      EXPECT_TRUE(satisfies(learn_structure(numbers, options, context).dag, options.constraints))
          << name << seed;
    }
  }
}

TEST(Discover, GaussianSearchesFindTheClassAlsoThroughNulls) {
  TestContext context;
  const Pdag truth = equivalence_class(fork_below_collider(), context);
  for (const double null_share : {0.0, 0.2}) {
    Random random(1);
    const Dataset table =
        LinearNetwork(fork_below_collider(), random).sample(3000, null_share, random);
    for (const Algorithm algorithm : {Algorithm::pc, Algorithm::ges, Algorithm::order_search,
                                      Algorithm::automatic, Algorithm::exact}) {
      EXPECT_EQ(discover({}, table, {{algorithm}}, context), truth)
          << name_of(algorithm, algorithms) << null_share;
    }
  }
}

TEST(Discover, GaussianEmUndoesNullsThatDependOnAnotherColumn) {
  TestContext context;
  Random random(2);
  const Dag dag = fork_below_collider();
  Dataset table = LinearNetwork(dag, random).sample(5000, 0, random);
  const Covariance complete = covariance_of(table, std::vector{0, 1, 2, 3, 4, 5}, context);
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (table.columns[3].numbers()[row] > 0.5) table.columns[2].numbers()[row] = NAN;
    if (row % 3 == 0) table.columns[0].numbers()[row] = NAN;
  }
  const Covariance fitted = GaussianEm(table, context).fit(dag);
  EXPECT_NEAR(fitted.means[2], complete.means[2], 0.05);
  for (std::size_t cell = 0; cell < complete.cells.size(); ++cell) {
    EXPECT_NEAR(fitted.cells[cell], complete.cells[cell], 0.12) << cell;
  }
}

TEST(Discover, BootstrapIgnoresThreadsRowOrderAndMerging) {
  TestContext one(1);
  TestContext three(3);
  Random random(3);
  const Network network = random_network({.sharpness = 2}, random);
  const std::vector<Variable> variables = variables_to_discover(network);
  const Dataset data = sample_rows(network, 400, 0, random, one);
  std::vector<std::uint32_t> order(data.rows);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const DiscoverOptions options{{Algorithm::ges}};
  const std::vector<ArcFrequency> found = arc_frequencies(variables, data, options, 20, one);
  EXPECT_TRUE(std::ranges::any_of(found, [](const auto& arc) { return arc.strength < 1; }));
  EXPECT_EQ(arc_frequencies(variables, select_rows(data, order, one), options, 20, three), found);
  EXPECT_EQ(arc_frequencies(variables, merge_equal_rows(data, one), options, 20, three), found);
  EXPECT_NE(arc_frequencies(variables, data, {{.algorithm = Algorithm::ges, .seed = 1}}, 20, one),
            found);
}

}  // namespace
}  // namespace bayes::testing
