#include "discretize/cuts.hpp"

#include <algorithm>
#include <limits>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "columns.hpp"
#include "discretize/binned_variable.hpp"
#include "discretize/rounding.hpp"

namespace bayes::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::IsEmpty;

TEST(Cuts, WidthDividesTheRange) {
  EXPECT_THAT(cuts_of({0, 1, 10}, {CutMethod::width, 4}), ElementsAre(2.5, 5, 7.5));
  EXPECT_THAT(cuts_of({0, 1, 10}, {CutMethod::width, 4}, ValueType::integer), ElementsAre(3, 5, 8));
  EXPECT_THAT(cuts_of({0, 7}, {CutMethod::width, 3}), ElementsAre(2.35, 4.65));
}

TEST(Cuts, QuantilesDivideTheRows) {
  const auto numbers = numbers_from(100, [](int row) { return row * row; });
  TestContext context;
  const SortedValues sorted = sort_values(dense_column(numbers), {}, nullptr, context);
  EXPECT_THAT(bin_weights(sorted, choose_cuts(sorted, {CutMethod::quantile, 4}, context)),
              ElementsAre(25, 25, 25, 25));
  EXPECT_EQ(bin_weights(sorted, choose_cuts(sorted, {CutMethod::pkid}, context)),
            std::vector<double>(10, 10));
}

TEST(Cuts, TiesGoToTheNearerSide) {
  EXPECT_THAT(cuts_of({1, 2, 2, 2, 2, 3, 4, 5}, {CutMethod::quantile, 2}), ElementsAre(3));
  EXPECT_THAT(cuts_of({1, 2, 3, 4, 4, 4, 4, 5}, {CutMethod::quantile, 2}), ElementsAre(4));
}

TEST(Cuts, ADominantValueGetsItsOwnBin) {
  const auto payments = numbers_from(10'000, [](int row) { return row < 9000 ? 0 : row - 8900; });
  EXPECT_THAT(cuts_of(payments, {CutMethod::quantile, 4}).size(), 1);
  EXPECT_THAT(cuts_of(payments, {.bins = 3}), ElementsAre(1, 600));
  const auto hours = numbers_from(1000, [](int row) { return row < 200 ? 40 : row % 80 + 0.5; });
  EXPECT_THAT(cuts_of(hours, {.bins = 3}), ElementsAre(40, 40.05));
  EXPECT_EQ(cuts_of(hours, {.bins = 2}).size(), 1);
}

TEST(Cuts, KMeansSeparatesClusters) {
  const auto numbers = numbers_from(300, [](int row) {
    return (row < 250 ? 0 : row < 280 ? 40 : 100) + row % 5 - 2;
  });
  EXPECT_THAT(cuts_of(numbers, {CutMethod::kmeans, 3}), ElementsAre(20, 70));
}

TEST(Cuts, KMeansRefillsEmptyClusters) {
  EXPECT_EQ(cuts_of({0, 1, 2, 3, 50, 10'000}, {CutMethod::kmeans, 3}).size(), 2);
}

TEST(Cuts, SupervisedMethodsNeedATarget) {
  EXPECT_THROW(cuts_of({1, 2}, {CutMethod::mdl}), Error);
  EXPECT_THROW(cuts_of({1, 2}, {CutMethod::width, 0}), Error);
}

/// Columns with ties, adjacent doubles, and magnitudes at both ends of the range.
std::vector<double> awkward_numbers(Random& random, ValueType type) {
  constexpr double largest = std::numeric_limits<double>::max();
  const int shape = random.below(type == ValueType::real ? 7 : 3);
  const double step = std::max(granularity(type), type == ValueType::real ? 0.1 : 1e-3);
  return numbers_from(random.below(200), [&](int) {
    const double uniform = random.uniform();
    const double choices[] = {step * random.below(4),
                              step * std::floor(std::exp(12 * uniform)) * random.below(2),
                              step * (random.below(20'000) - 10'000),
                              1 + random.below(6) * 0x1p-52,
                              largest * (2 * uniform - 1),
                              random.below(9) * 0x1p-1074,
                              std::exp(1400 * uniform - 700)};
    const double special[] = {NAN, HUGE_VAL, -HUGE_VAL};
    return random.below(30) == 0 ? special[random.below(3)] : choices[shape];
  });
}

TEST(Cuts, EveryMethodMakesAValidVariableOfAnyColumn) {
  Random random(2);
  TestContext context;
  for (int trial = 0; trial < 1500; ++trial) {
    const ValueType type = value_types[2 + random.below(6)].value;
    const auto numbers = awkward_numbers(random, type);
    const Column target =
        target_from(numbers, 3, [&](double x) { return x > 1 ? 2 : random.below(3) - 1; });
    const SortedValues sorted = sort_values(dense_column(numbers, type), {}, &target, context);
    for (const auto& [name, method] : cut_methods) {
      if (method == CutMethod::hartemink) continue;
      SCOPED_TRACE(std::string(name) + " in trial " + std::to_string(trial));
      const int bins = 1 + random.below(12);
      const std::vector<double> cuts = choose_cuts(sorted, {method, bins}, context);
      ASSERT_LT(cuts.size(), bins);
      ASSERT_NO_THROW(validate(binned_variable("x", sorted, cuts)));
      if (sorted.size() < 2) {
        ASSERT_THAT(cuts, IsEmpty());
      } else if (method != CutMethod::width) {
        ASSERT_THAT(bin_weights(sorted, cuts), Each(Gt(0)));
      }
    }
  }
}

TEST(Cuts, AWeightCountsLikeRepeatedRows) {
  Random random(3);
  TestContext context;
  const auto numbers = numbers_from(500, [&](int) { return std::exp(3 * random.uniform()); });
  const auto weights = numbers_from(500, [](int row) { return 1 + row % 3; });
  std::vector<double> repeated;
  for (int row = 0; row < 500; ++row) repeated.insert(repeated.end(), 1 + row % 3, numbers[row]);
  const SortedValues sorted = sort_values(dense_column(numbers), weights, nullptr, context);
  for (const CutMethod method : {CutMethod::automatic, CutMethod::pkid, CutMethod::kmeans}) {
    EXPECT_EQ(choose_cuts(sorted, {method}, context), cuts_of(repeated, {method}));
  }
}

TEST(Rounding, MovesFewRowsForFewDigits) {
  Random random(4);
  TestContext context;
  const auto numbers = numbers_from(100'000, [&](int) { return std::exp(5 * random.uniform()); });
  const SortedValues sorted = sort_values(dense_column(numbers), {}, nullptr, context);
  const std::vector<double> cuts = choose_cuts(sorted, {CutMethod::quantile, 5}, context);
  for (const double weight : bin_weights(sorted, cuts)) EXPECT_NEAR(weight, 20'000, 400);
  for (const double cut : cuts) EXPECT_LE(format_value(cut, ValueType::real).size(), 4);
}

std::string roundest_text(std::string_view low, std::string_view high, ValueType type) {
  const double from = *parse_value(low, type);
  const double to = *parse_value(high, type);
  return format_value(roundest_between(from, to, (from + to) / 2, type), type);
}

TEST(Rounding, PrefersShortNumbersAndLongUnits) {
  EXPECT_EQ(roundest_text("-0.3", "7", ValueType::real), "0");
  EXPECT_EQ(roundest_text("0.2999", "0.3001", ValueType::real), "0.3");
  EXPECT_EQ(roundest_text("-1749", "-1420", ValueType::integer), "-1500");
  EXPECT_EQ(roundest_text("2023-11-20", "2024-03-05", ValueType::date), "2024-01-01");
  EXPECT_EQ(roundest_text("1931-05-20", "1931-06-05", ValueType::date), "1931-06-01");
  EXPECT_EQ(roundest_text("2024-02-03 10:10", "2024-02-03 13:10", ValueType::timestamp),
            "2024-02-03 12:00");
  EXPECT_EQ(roundest_text("27 days", "33 days", ValueType::interval), "30 days");
  EXPECT_EQ(roundest_text("10 mons", "14 mons", ValueType::calendar_interval), "1 year");
  EXPECT_EQ(roundest_text("-20 mons", "-16 mons", ValueType::calendar_interval), "-1 year -6 mons");
  EXPECT_EQ(roundest_text("1 year 2 days", "1 year 4 days", ValueType::calendar_interval),
            "1 year 3 days");
}

TEST(BinnedVariable, LabelsAndSummarisesItsBins) {
  TestContext context;
  const SortedValues sorted = sort_values(
      dense_column({18, 20, 64, 65, HUGE_VAL, NAN}, ValueType::integer), {}, nullptr, context);
  const Variable age = binned_variable("age", sorted, {18, 65});
  EXPECT_THAT(age.domain.states, ElementsAre("(-inf,18)", "[18,65)", "[65,inf)"));
  EXPECT_THAT(age.codec.bins[0].quantiles, IsEmpty());
  EXPECT_EQ(age.codec.bins[1].mean, 34);
  EXPECT_THAT(age.codec.bins[1].quantiles, ElementsAre(18, 20, 64));
  EXPECT_THAT(age.codec.bins[1].weights, ElementsAre(1, 0, 1, 0, 1));
  EXPECT_EQ(age.codec.bins[1].quantiles.back(), 64);
  EXPECT_EQ(age.codec.bins[2].infinite_share, 0.5);
  EXPECT_EQ(age.codec.null_fraction, 1.0 / 6);
  EXPECT_THROW(binned_variable("age", sorted, {65, 18}), Error);
  EXPECT_THROW(binned_variable("age", sorted, {NAN}), Error);
}

}  // namespace
}  // namespace bayes::testing
