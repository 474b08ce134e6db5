#include "data/counting/family_groups.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "parameters/fit.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

TEST(FamilyGroups, CoverEachFamilyOnceInFewSmallGroups) {
  TestContext context;
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Network network = random_network({.variables = 30, .max_states = 4}, random);
    std::vector<std::vector<VariableId>> families;
    for (VariableId id = 0; id < network.size(); ++id)
      families.push_back(family_of(network.dag(), id));
    const std::vector<FamilyGroup> groups =
        group_families(variables_of(network), families, context);
    EXPECT_LT(groups.size(), 20);
    std::vector<int> covered(network.size());
    for (const FamilyGroup& group : groups) {
      double cells = 1;
      for (const VariableId member : group.members) cells *= network.states(member);
      EXPECT_LE(cells, 2048);
      for (const VariableId node : group.families) {
        ++covered[node];
        for (const VariableId member : family_of(network.dag(), node)) {
          EXPECT_TRUE(std::ranges::binary_search(group.members, member));
        }
      }
    }
    EXPECT_EQ(covered, std::vector(network.size(), 1));
  }
}

}  // namespace
}  // namespace bayes::testing
