#include "graph/equivalence.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <gtest/gtest.h>

#include "support/all_graphs.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

std::set<std::tuple<int, int, int>> immoralities(const Dag& dag) {
  std::set<std::tuple<int, int, int>> found;
  for (const Arc& arc : dag.arcs()) {
    for (const VariableId other : dag.parents(arc.child)) {
      if (other < arc.parent && !dag.adjacent(other, arc.parent)) {
        found.emplace(other, arc.child, arc.parent);
      }
    }
  }
  return found;
}

/// By Verma and Pearl's theorem: the same skeleton and the same immoralities.
Pdag class_by_enumeration(const Dag& dag, const std::vector<Arc>& fixed) {
  const auto wanted = immoralities(dag);
  std::set<Arc> seen;
  for_each_orientation(dag.size(), dag.arcs(), false, [&](const Dag& other) {
    const std::vector<Arc> arcs = other.arcs();
    if (std::ranges::includes(arcs, fixed) && immoralities(other) == wanted) {
      seen.insert(arcs.begin(), arcs.end());
    }
  });
  Pdag result(dag);
  for (const Arc& arc : dag.arcs()) {
    if (!seen.contains({arc.child, arc.parent})) continue;
    result.disconnect(arc.parent, arc.child);
    result.add_edge(arc.parent, arc.child);
  }
  return result;
}

TEST(Equivalence, FourNodesHave185Classes) {
  TestContext context;
  std::set<std::pair<std::vector<Arc>, std::vector<Arc>>> classes;
  for_each_dag(4, [&](const Dag& dag) {
    const Pdag graph = equivalence_class(dag, context);
    classes.emplace(graph.arcs(), graph.edges());
  });
  EXPECT_EQ(classes.size(), 185U);
}

TEST(Equivalence, MatchesEnumerationWithAndWithoutFixedArcs) {
  TestContext context;
  for (int seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Dag dag = any_dag(5 + seed % 2, 0.4 + 0.1 * (seed % 5), random);
    std::vector<Arc> fixed = dag.arcs();
    std::erase_if(fixed, [&](Arc /*arc*/) { return seed % 3 == 0 || random.uniform() > 0.25; });
    ASSERT_EQ(equivalence_class(dag, context, fixed), class_by_enumeration(dag, fixed)) << seed;
  }
}

TEST(Equivalence, AnExtensionIsAMemberOfTheClass) {
  TestContext context;
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Pdag graph = equivalence_class(any_dag(12, 0.1 + 0.1 * (seed % 8), random), context);
    const std::optional<Dag> member = consistent_extension(graph, context);
    ASSERT_TRUE(member) << seed;
    EXPECT_EQ(equivalence_class(*member, context), graph) << seed;
  }
}

TEST(Equivalence, AChordlessCycleGetsOneColliderAsALastResort) {
  TestContext context;
  Pdag ring(6);
  for (int node = 0; node < 6; ++node) ring.add_edge(node, (node + 1) % 6);
  EXPECT_FALSE(consistent_extension(ring, context));
  const Dag dag = extend_to_dag(ring, context);
  EXPECT_EQ(dag.arcs().size(), 6U);
  EXPECT_TRUE(dag.find_cycle().empty());
  EXPECT_EQ(immoralities(dag).size(), 1U);
}

TEST(Equivalence, MeekRulesNeverCloseACycle) {
  TestContext context;
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Dag dag = any_dag(9, 0.35, random);
    Pdag graph(dag.size());
    for (const Arc& arc : dag.arcs()) graph.add_edge(arc.parent, arc.child);
    for (const Arc& arc : dag.arcs()) {
      if (random.uniform() < 0.3) graph.orient(arc.parent, arc.child);
    }
    apply_meek_rules(graph, context);
    const Dag extended = extend_to_dag(graph, context);
    EXPECT_EQ(extended.arcs().size(), dag.arcs().size()) << seed;
    EXPECT_TRUE(extended.find_cycle().empty()) << seed;
    EXPECT_TRUE(std::ranges::includes(extended.arcs(), graph.arcs())) << seed;
  }
}

TEST(Equivalence, DifferenceCountsEachPairOnce) {
  Pdag graph(5);
  Pdag reference(5);
  graph.add_arc(0, 1);
  reference.add_arc(1, 0);
  graph.add_edge(1, 2);
  reference.add_arc(1, 2);
  graph.add_edge(2, 3);
  reference.add_edge(3, 2);
  graph.add_arc(4, 0);
  reference.add_edge(3, 4);
  reference.add_arc(4, 2);
  const GraphDifference difference = graph_difference(graph, reference);
  EXPECT_EQ(difference.misdirected, 2);
  EXPECT_EQ(difference.extra, 1);
  EXPECT_EQ(difference.missing, 2);
  EXPECT_EQ(difference.distance(), 5);
}

}  // namespace
}  // namespace bayes::testing
