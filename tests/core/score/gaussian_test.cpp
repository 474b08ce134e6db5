#include "score/gaussian.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "score/testers.hpp"
#include "support/all_graphs.hpp"
#include "support/linear_network.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

/// By the textbook recursion, on the rows complete in `all`.
double partial_correlation(const Dataset& table, int x, int y, std::span<const int> given,
                           const std::vector<int>& all) {
  if (!given.empty()) {
    const auto rest = [&](int first, int second) {
      return partial_correlation(table, first, second, given.subspan(1), all);
    };
    const double xz = rest(x, given[0]);
    const double yz = rest(y, given[0]);
    return (rest(x, y) - xz * yz) / std::sqrt((1 - xz * xz) * (1 - yz * yz));
  }
  const auto sum = [&](int first, int second) {
    double total = 0;
    for (std::size_t row = 0; row < table.rows; ++row) {
      const auto value = [&](int id) { return id < 0 ? 1 : table.columns[id].numbers()[row]; };
      if (std::ranges::any_of(all, [&](int id) { return std::isnan(value(id)); })) continue;
      total += table.weights[row] * value(first) * value(second);
    }
    return total;
  };
  const auto centred = [&](int first, int second) {
    return sum(first, second) - sum(first, -1) * sum(second, -1) / sum(-1, -1);
  };
  return centred(x, y) / std::sqrt(centred(x, x) * centred(y, y));
}

TEST(Gaussian, FisherZMatchesTheRecursionWithNullsAndWeights) {
  TestContext context(2);
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    Dataset table = LinearNetwork(any_dag(70, 0.05, random), random).sample(300, 0, random);
    for (double& weight : table.weights) weight = 1 + random.below(3);
    if (seed >= 4) table.columns[60].numbers()[7] = table.columns[5].numbers()[9] = NAN;
    const std::vector<int> all{1, 69, 30, 60, 2};
    const auto given = std::span(all).subspan(2, seed % 4);
    const double expected =
        partial_correlation(table, 1, 69, given, {all.begin(), all.begin() + 2 + seed % 4});
    const TestResult result = make_gaussian_tester(table, context)->test(1, 69, given);
    EXPECT_NEAR(result.statistic, std::sqrt(result.degrees_of_freedom) * std::atanh(expected),
                1e-8);
  }
}

TEST(Gaussian, ConstantsAndCopiesAreHarmless) {
  TestContext context;
  Random random(1);
  Dataset table = LinearNetwork(any_dag(3, 1, random), random).sample(100, 0, random);
  table.columns.push_back(table.columns[2]);
  std::ranges::fill(table.columns.emplace_back(Column::continuous, 100).numbers(), 0.1);
  const auto tester = make_gaussian_tester(table, context);
  EXPECT_EQ(tester->test(0, 4, {}).p_value, 1);
  EXPECT_EQ(tester->test(0, 2, std::vector{3}).p_value, 1);
  EXPECT_EQ(tester->test(2, 3, {}).p_value, 0);
  EXPECT_NEAR(tester->test(0, 1, std::vector{2, 3, 4}).information,
              tester->test(0, 1, std::vector{2}).information, 1e-12);
  const auto scorer =
      make_gaussian_scorer(covariance_of(table, std::vector{0, 1, 2, 3, 4}, context), {}, context);
  EXPECT_TRUE(std::isfinite(scorer->score(3, std::vector{2, 4})));
  EXPECT_LT(scorer->score(4, std::vector{0}), scorer->score(4, {}));
}

TEST(Gaussian, BicGainsTheInformationLessHalfTheLogOfTheRows) {
  TestContext context;
  Random random(2);
  const Dataset table = LinearNetwork(any_dag(3, 1, random), random).sample(200, 0, random);
  const std::vector all{0, 1, 2};
  const auto scorer = make_gaussian_scorer(covariance_of(table, all, context), {}, context);
  const double correlation = partial_correlation(table, 0, 2, std::vector{1}, all);
  EXPECT_NEAR(scorer->score(0, std::vector{1, 2}) - scorer->score(0, std::vector{1}),
              -100 * std::log(1 - correlation * correlation) - std::log(200) / 2, 1e-5);
}

TEST(Gaussian, EntitiesThatRepeatNothingLeaveTheBasisTestAsItIs) {
  TestContext context(1);
  Dataset data = make_dataset(std::vector(2, Column::continuous), 300, false, context);
  Random random(1);
  for (std::size_t row = 0; row < data.rows; ++row) {
    const double cause = data.columns[0].numbers()[row] = random.uniform();
    data.columns[1].numbers()[row] = 0.2 * cause + random.uniform();
  }
  const auto p_value = [&] {
    return make_tester(data, TestKind::basis, context)->test(0, 1, {}).p_value;
  };
  const double alone = p_value();
  ASSERT_LT(alone, 0.5);
  data.design = {.mean = {.kin = 4}, .correlations = {0, 0}};
  EXPECT_DOUBLE_EQ(p_value(), alone);
}

}  // namespace
}  // namespace bayes::testing
