#include "score/independence.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "support/random_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

/// A row for each cell of a two-by-two table, weighted by its count.
Dataset two_by_two(std::vector<double> counts, Context& context) {
  Dataset data = make_dataset(std::vector{2, 2}, 4, true, context);
  for (int cell = 0; cell < 4; ++cell) {
    data.columns[0].set(cell, cell / 2);
    data.columns[1].set(cell, cell % 2);
  }
  data.weights = std::move(counts);
  return data;
}

/// The joint entropy of some variables, times the weight of the rows complete in `all`.
double weighted_entropy(const Dataset& data, const std::vector<VariableId>& ids,
                        const std::vector<VariableId>& all) {
  std::map<std::vector<State>, double> counts;
  for (std::size_t row = 0; row < data.rows; ++row) {
    const auto is_null = [&](VariableId id) { return data.columns[id].at(row) == unobserved; };
    if (std::ranges::any_of(all, is_null)) continue;
    std::vector<State> key(ids.size());
    std::ranges::transform(ids, key.begin(), [&](int id) { return data.columns[id].at(row); });
    counts[key] += data.weight(row);
  }
  double sum = 0;
  for (const auto& [key, count] : counts) sum -= count * std::log(count);
  return sum;
}

TEST(Independence, TwoByTwoByHand) {
  TestContext context;
  const Dataset data = two_by_two({30, 10, 20, 40}, context);
  const TestResult pearson = make_discrete_tester(data, TestKind::x2, context)->test(0, 1, {});
  EXPECT_NEAR(pearson.statistic, 50.0 / 3, 1e-12);
  EXPECT_EQ(pearson.degrees_of_freedom, 1);
  EXPECT_NEAR(pearson.p_value, std::erfc(std::sqrt(25.0 / 3)), 1e-15);
  const double ratio =
      30 * std::log(1.5) + 10 * std::log(0.5) + 20 * std::log(2.0 / 3) + 40 * std::log(4.0 / 3);
  const TestResult g2 = make_discrete_tester(data, TestKind::g2, context)->test(0, 1, {});
  EXPECT_NEAR(g2.statistic, 2 * ratio, 1e-12);
  EXPECT_NEAR(g2.information, ratio / 100, 1e-14);
}

TEST(Independence, MatchesEntropiesWithNullsWeightsAndSparseTables) {
  TestContext context;
  for (int seed = 0; seed < 36; ++seed) {
    Random random(seed);
    const Network network = random_network({.variables = 11, .max_states = 5}, random);
    Dataset data = sample_rows(network, 300, seed % 2 * 0.05, random, context);
    if (seed % 4 >= 2) data = merge_equal_rows(data, context);
    std::vector<VariableId> given(seed / 4);
    std::iota(given.begin(), given.end(), 2);
    const auto with = [&](std::vector<VariableId> ids) {
      ids.insert(ids.end(), given.begin(), given.end());
      return ids;
    };
    const auto entropy = [&](std::vector<VariableId> ids) {
      return weighted_entropy(data, with(std::move(ids)), with({0, 1}));
    };
    const double expected = 2 * (entropy({0}) + entropy({1}) - entropy({0, 1}) - entropy({}));
    const auto tester = make_discrete_tester(data, TestKind::g2, context);
    EXPECT_NEAR(tester->test(0, 1, given).statistic, expected, 1e-9) << seed;
    EXPECT_NEAR(tester->test(1, 0, given).statistic, expected, 1e-9) << seed;
  }
}

TEST(Independence, NoDegreeOfFreedomGivesPValueOne) {
  TestContext context;
  Dataset data = make_dataset(std::vector{2, 2, 2, 1, 2}, 100, false, context);
  for (int row = 0; row < 100; ++row) {
    for (int id = 0; id < 4; ++id) data.columns[id].set(row, id < 3 ? row % 2 : 0);
  }
  const auto tester = make_discrete_tester(data, TestKind::g2_adjusted, context);
  for (const TestResult& result :
       {tester->test(0, 1, std::vector{2}), tester->test(0, 3, {}), tester->test(0, 4, {})}) {
    EXPECT_EQ(result.degrees_of_freedom, 0);
    EXPECT_EQ(result.p_value, 1);
    EXPECT_EQ(result.information, 0);
  }
}

TEST(Independence, ManyGivenVariablesOverflowNothing) {
  TestContext context;
  Random random(1);
  Dataset data = make_dataset(std::vector(400, 20), 50, false, context);
  for (Column& column : data.columns) {
    for (int row = 0; row < 50; ++row) column.set(row, random.below(20));
  }
  std::vector<VariableId> given(398);
  std::iota(given.begin(), given.end(), 2);
  EXPECT_EQ(make_discrete_tester(data, TestKind::g2, context)->test(0, 1, given).p_value, 1);
}

TEST(Independence, FisherZNeedsNumbers) {
  TestContext context;
  EXPECT_THROW(make_discrete_tester(two_by_two({1, 1, 1, 1}, context), TestKind::fisher_z, context),
               Error);
}

}  // namespace
}  // namespace bayes::testing
