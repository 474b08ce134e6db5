#include "graph/d_separation.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/random_network.hpp"

namespace bayes {
namespace {

using ::testing::ElementsAre;

Dag dag_with(int size, const std::vector<Arc>& arcs) {
  Dag dag(size);
  for (const Arc& arc : arcs) dag.add_arc(arc.parent, arc.child);
  return dag;
}

bool separates(const Dag& dag, VariableId first, VariableId second,
               const std::vector<VariableId>& given) {
  return d_separated(dag, std::vector{first}, std::vector{second}, given);
}

/// The largest change in the second's posterior that observing the first brings.
double dependence(const Network& network, VariableId first, VariableId second,
                  const std::vector<VariableId>& given) {
  Evidence evidence(network.size());
  for (const VariableId id : given) evidence.states[id] = 0;
  const double before = testing::brute_force(network, evidence).marginals[second][0];
  evidence.states[first] = 0;
  return std::abs(testing::brute_force(network, evidence).marginals[second][0] - before);
}

TEST(DSeparation, AColliderOpensWhenItOrADescendantIsGiven) {
  const Dag dag = dag_with(4, {{0, 2}, {1, 2}, {2, 3}});
  EXPECT_TRUE(separates(dag, 0, 1, {}));
  EXPECT_FALSE(separates(dag, 0, 1, {2}));
  EXPECT_FALSE(separates(dag, 0, 1, {3}));
  EXPECT_TRUE(separates(dag, 0, 3, {2}));
  EXPECT_FALSE(separates(dag, 0, 0, {}));
  EXPECT_TRUE(separates(dag, 0, 2, {2}));
}

TEST(DSeparation, IsIndependenceInRandomNetworks) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Network network = testing::random_network({.variables = 6, .max_states = 2}, random);
    std::vector<VariableId> given;
    for (VariableId id = 2; id < network.size(); ++id) {
      if (random.uniform() < 0.35) given.push_back(id);
    }
    EXPECT_EQ(separates(network.dag(), 0, 1, given), dependence(network, 0, 1, given) < 1e-13)
        << trial;
  }
}

TEST(DSeparation, FollowsALongChainWithoutRecursion) {
  Dag dag(max_variables);
  for (VariableId id = 1; id < dag.size(); ++id) dag.add_arc(id - 1, id);
  EXPECT_FALSE(separates(dag, 0, dag.size() - 1, {}));
  EXPECT_TRUE(ancestors(dag, std::vector{dag.size() - 1})[0]);
  EXPECT_FALSE(descendants(dag, std::vector{1})[0]);
}

TEST(MarkovBlanket, HoldsParentsChildrenAndTheirOtherParentsOnce) {
  const Dag dag = dag_with(7, {{0, 1}, {1, 2}, {2, 3}, {4, 3}, {1, 3}, {3, 5}});
  EXPECT_THAT(markov_blanket(dag, 2), ElementsAre(1, 3, 4));
  EXPECT_THAT(markov_blanket(dag, 6), ElementsAre());
}

}  // namespace
}  // namespace bayes
