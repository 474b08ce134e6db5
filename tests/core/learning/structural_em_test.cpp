#include "learning/discovery/structural_em.hpp"

#include <gtest/gtest.h>

#include "parameters/fixtures.hpp"

namespace bayes::testing {
namespace {

/// a -> c <- b, c -> d -> e, and f alone.
Network collider_and_chain() {
  const Table even{{0.5, 0.5}};
  const Table follows{{0.85, 0.15, 0.2, 0.8}};
  return Network({{category("a", 2), {}, even},
                  {category("b", 2), {}, even},
                  {category("c", 2), {0, 1}, Table{{0.9, 0.1, 0.4, 0.6, 0.3, 0.7, 0.05, 0.95}}},
                  {category("d", 2), {2}, follows},
                  {category("e", 2), {3}, follows},
                  {category("f", 2), {}, even}});
}

Dag graph_despite_nulls(const Network& truth, const Dataset& data, Missing missing,
                        const StructureOptions& structure, Context& context) {
  return learn_structure_with_nulls(variables_of(truth), data, structure, {.missing = missing},
                                    context)
      .dag;
}

TEST(StructuralEm, RecoversTheGraph) {
  TestContext context;
  Random random(1);
  const Network truth = collider_and_chain();
  const Dataset data = sample_rows(truth, 6000, 0.25, random, context);
  for (const Missing missing : {Missing::em, Missing::stochastic_em, Missing::gibbs,
                                Missing::gradient, Missing::drop_rows}) {
    EXPECT_EQ(graph_despite_nulls(truth, data, missing, {}, context).arcs(), truth.dag().arcs())
        << name_of(missing, missing_methods);
  }
  for (const Missing missing : {Missing::hard_em, Missing::mode}) {
    EXPECT_TRUE(graph_despite_nulls(truth, data, missing, {}, context).adjacent(2, 3));
  }
}

TEST(StructuralEm, NullsAloneBringNoArcs) {
  TestContext context;
  for (int seed = 0; seed < 5; ++seed) {
    Random random(seed);
    const Network truth = random_network({.variables = 8, .arc_probability = 0}, random);
    const Dataset data = sample_rows(truth, 2000, 0.5, random, context);
    EXPECT_EQ(graph_despite_nulls(truth, data, Missing::em, {}, context).arcs().size(), 0) << seed;
  }
}

TEST(StructuralEm, KeepsConstraintsWhateverTheThreadCount) {
  TestContext one(1);
  TestContext four(4);
  Random random(2);
  const Network truth = collider_and_chain();
  const Dataset data = sample_rows(truth, 3000, 0.2, random, one);
  const StructureOptions structure{
      .algorithm = Algorithm::tabu,
      .constraints = Constraints({.required = {{5, 0}}, .forbidden = {{2, 3}}}, truth.names())};
  const Dag dag = graph_despite_nulls(truth, data, Missing::em, structure, one);
  EXPECT_TRUE(dag.has_arc(5, 0));
  EXPECT_FALSE(dag.has_arc(2, 3));
  EXPECT_EQ(graph_despite_nulls(truth, data, Missing::em, structure, four).arcs(), dag.arcs());
}

}  // namespace
}  // namespace bayes::testing
