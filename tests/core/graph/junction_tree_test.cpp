#include "graph/junction_tree.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "graph/triangulation.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes {
namespace {

TEST(JunctionTree, HoldsEveryFamilyInMaximalCliquesWithRunningIntersection) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Network network = testing::random_network(
        {.variables = 25, .min_states = 1, .arc_probability = 0.03 * (1 + seed % 8)}, random);
    std::vector<int> states;
    for (const Node& node : network.nodes()) states.push_back(node.variable.size());
    testing::TestContext context;
    const std::vector<Clique> tree = junction_tree(network.dag(), states, context);

    const auto holders = [&](const std::vector<VariableId>& set) {
      return std::ranges::count_if(
          tree, [&](const Clique& clique) { return std::ranges::includes(clique.variables, set); });
    };
    std::vector<bool> seen(network.size(), false);
    double cells = 0;
    for (const Clique& clique : tree) {
      EXPECT_EQ(holders(clique.variables), 1);
      std::vector<VariableId> earlier;
      for (const VariableId id : clique.variables) {
        if (seen[id]) earlier.push_back(id);
        seen[id] = true;
      }
      EXPECT_EQ(clique.separator, earlier);
      EXPECT_TRUE(clique.parent < 0
                      ? earlier.empty()
                      : std::ranges::includes(tree[clique.parent].variables, earlier));
      cells += clique.cells;
    }
    EXPECT_LE(cells, junction_tree_cells(network.dag(), states, context));
    for (VariableId id = 0; id < network.size(); ++id) {
      std::vector<VariableId> family = network.parents(id);
      family.push_back(id);
      std::ranges::sort(family);
      EXPECT_GE(holders(family), 1);
    }
  }
}

TEST(JunctionTree, CountsTheCellsOfAFamilyTooLargeToStore) {
  Dag dag(201);
  for (VariableId parent = 0; parent < 200; ++parent) dag.add_arc(parent, 200);
  const std::vector<int> states(201, 2);
  testing::TestContext context;
  EXPECT_EQ(junction_tree_cells(dag, states, context), std::ldexp(1, 201));
  EXPECT_EQ(junction_tree(dag, states, context).size(), 1U);
}

TEST(Triangulation, HeuristicsWeighWhatTheyName) {
  // A square whose cheap chord joins the two variables of two states.
  Hypergraph square{.sizes = {2, 10, 2, 10}};
  for (int corner = 0; corner < 4; ++corner)
    square.scopes.add(std::vector{corner, (corner + 1) % 4});
  testing::TestContext context;
  EXPECT_EQ(eliminate_greedily(square, Heuristic::weighted_min_fill, context).cells, 80);

  // With a clique beside it, least degree starts in the square and least fill in the clique.
  square.sizes.resize(8, 2);
  square.scopes.add(std::vector{4, 5, 6, 7});
  EXPECT_LT(eliminate_greedily(square, Heuristic::min_degree, context).order.front(), 4);
  EXPECT_GE(eliminate_greedily(square, Heuristic::min_fill, context).order.front(), 4);
}

}  // namespace
}  // namespace bayes
