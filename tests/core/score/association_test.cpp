#include "score/association.hpp"

#include <gtest/gtest.h>

#include "base/random.hpp"
#include "support/small_networks.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

/// Column 0 is a stratum and 1 the target. Every fourth of the others leans faintly on the target,
/// in a direction that some strata reverse.
Dataset faintly_dependent_rows(int target_states, Random& random, Context& context) {
  std::vector<int> states{3, target_states};
  while (states.size() < 200) states.push_back(2 + random.below(3));
  Dataset data = make_dataset(states, 600, false, context);
  for (VariableId id = 0; id < data.size(); ++id) {
    for (std::size_t row = 0; row < data.rows; ++row) {
      const bool leans = id > 1 && id % 4 == 0 && random.uniform() < 0.17;
      const int shift = id % 8 == 0 ? data.columns[0].at(row) : 0;
      data.columns[id].set(row, leans ? (data.columns[1].at(row) + shift) % states[id]
                                      : random.below(1 + random.below(states[id])));
    }
  }
  return data;
}

TEST(Association, TheScreenKeepsEveryFindingAndFewOtherTables) {
  constexpr double level = 0.002;
  TestContext context;
  Random random(1);
  int findings = 0;
  int suspects = 0;
  for (const auto& [target_states, effect] : {std::pair{2, 1.0}, {3, 1.0}, {4, 1.0}, {2, 1.5}}) {
    const Dataset data = faintly_dependent_rows(target_states, random, context);
    const std::vector<VariableId> ids = ids_below(data.size());
    const auto compare = [&, effect = effect](const TablesAbreast& tables) {
      const std::vector<bool> kept = may_be_associated(tables, effect, level);
      std::vector<double> space;
      for (std::size_t index = 0; index < kept.size(); ++index) {
        const Contingency table = tables.table_of(tables.candidates[index], space);
        StratifiedAssociation test;
        test.start(table.candidate_states, table.target_states, effect);
        for (std::size_t first = 0; first < table.counts.size(); first += table.counts.size() / 3)
          test.add_stratum(&table.counts[first], table.target_states);
        const bool is_found = test.finish().p_value < level;
        EXPECT_TRUE(kept[index] || !is_found) << index;
        findings += is_found ? 1 : 0;
        suspects += kept[index] ? 1 : 0;
      }
    };
    Counter(data, context)
        .count_each(std::span(ids).first(1), 1, std::span(ids).subspan(2), nullptr, compare);
  }
  EXPECT_GT(findings, 20);
  EXPECT_LT(suspects, 4 * 198 / 3);
}

}  // namespace
}  // namespace bayes::testing
