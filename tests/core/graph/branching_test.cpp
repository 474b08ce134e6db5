#include "graph/branching.hpp"

#include <algorithm>
#include <limits>

#include <gtest/gtest.h>

#include "support/all_graphs.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

TEST(Branching, MatchesEnumeration) {
  constexpr int size = 5;
  constexpr double barred = -std::numeric_limits<double>::infinity();
  std::vector<std::vector<VariableId>> forests;
  for_each_dag(size, [&](const Dag& dag) {
    std::vector<VariableId> parents;
    for (VariableId child = 0; child < size && dag.parents(child).size() < 2; ++child) {
      parents.push_back(dag.parents(child).empty() ? no_parent : dag.parents(child)[0]);
    }
    if (parents.size() == size) forests.push_back(parents);
  });
  TestContext context;
  for (int seed = 0; seed < 200; ++seed) {
    const auto weight = [&](VariableId parent, VariableId child) {
      Random random(seed, (parent + 1) * size + child);
      if (parent == no_parent) return random.below(8) - 5.0;
      return random.uniform() < 0.2 ? barred : random.below(10);
    };
    const auto total = [&](const std::vector<VariableId>& parents) {
      double sum = 0;
      for (VariableId child = 0; child < size; ++child) sum += weight(parents[child], child);
      return sum;
    };
    const std::vector<VariableId> found = maximum_branching(size, weight, context);
    ASSERT_NE(std::ranges::find(forests, found), forests.end()) << seed;
    EXPECT_EQ(total(found), total(std::ranges::max(forests, {}, total))) << seed;
  }
}

}  // namespace
}  // namespace bayes::testing
