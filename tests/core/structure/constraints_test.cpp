#include "structure/constraints.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/all_graphs.hpp"

namespace bayes::testing {
namespace {

TEST(Constraints, AllowWhatNoRuleBars) {
  const Constraints constraints = numbered_constraints(
      5, {.required = {{0, 1}}, .forbidden = {{4, 0}}, .tiers = {{2}, {3, 1}}});
  const std::vector<Arc> barred{{1, 0}, {4, 0}, {3, 2}, {1, 2}};
  for (int pair = 0; pair < 25; ++pair) {
    const Arc arc{pair / 5, pair % 5};
    EXPECT_EQ(constraints.allows(arc.parent, arc.child),
              arc.parent != arc.child && std::ranges::find(barred, arc) == barred.end());
    EXPECT_EQ(constraints.is_required(arc.parent, arc.child), pair == 1);
  }
  Dag dag = constraints.required_graph(5);
  dag.add_arc(2, 3);
  dag.add_arc(3, 4);
  EXPECT_EQ(constraints.fixed_arcs(dag), (std::vector<Arc>{{0, 1}, {2, 3}}));
}

TEST(Constraints, ConflictsNameTheVariables) {
  const auto expect_conflict = [](const ConstraintList& list, const char* message) {
    EXPECT_THAT([&] { numbered_constraints(3, list); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(message)));
  };
  expect_conflict({.required = {{0, 1}}, .forbidden = {{0, 1}}},
                  R"("v0" -> "v1" is also forbidden)");
  expect_conflict({.required = {{0, 1}}, .tiers = {{1}, {0}}}, R"("v1" points to an earlier tier)");
  expect_conflict({.required = {{0, 1}, {1, 2}, {2, 0}}}, "form a cycle");
  expect_conflict({.required = {{0, 2}, {1, 2}}, .max_parents = 1}, R"("v2" has 2 required)");
  expect_conflict({.tiers = {{0, 1}, {1}}}, R"("v1" is in two tiers)");
}

TEST(Constraints, ConformAnyGraphAndKeepOneThatFits) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Dag fitting = any_dag(8, 0.3, random);
    const Constraints constraints = constraints_kept_by(fitting, random);
    EXPECT_EQ(constraints.conform(fitting).arcs(), fitting.arcs());
    EXPECT_TRUE(satisfies(constraints.conform(any_dag(8, 0.6, random)), constraints));
  }
}

}  // namespace
}  // namespace bayes::testing
