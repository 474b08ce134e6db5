#include "discretize/sorted_values.hpp"

#include <map>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "columns.hpp"

namespace bayes::testing {
namespace {

using ::testing::ElementsAre;

TEST(SortedValues, SetsNullsAndInfinitiesApart) {
  TestContext context;
  const SortedValues sorted = sort_values(
      dense_column({3, NAN, -0.0, HUGE_VAL, 0, -HUGE_VAL, HUGE_VAL, -2, 3}), {}, nullptr, context);
  EXPECT_THAT(sorted.values, ElementsAre(-2, 0, 3));
  EXPECT_THAT(sorted.cumulative, ElementsAre(0, 1, 3, 5));
  EXPECT_EQ(sorted.null_weight, 1);
  EXPECT_EQ(sorted.grain, 1);
  EXPECT_THAT(bin_weights(sorted, std::vector{0.0}), ElementsAre(2, 6));
}

TEST(SortedValues, WeighsValuesAndClassesLikeAMap) {
  TestContext context;
  Random random(1);
  const auto numbers = numbers_from(2000, [&](int) { return random.below(50) / 4.0 - 3; });
  const auto weights = numbers_from(2000, [&](int) { return 1 + random.below(3); });
  const Column target = target_from(numbers, 3, [&](double) { return random.below(4) - 1; });
  std::map<double, double> by_value;
  std::vector<double> by_class(6);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    by_value[numbers[row]] += weights[row];
    if (target.at(row) != unobserved)
      by_class[(numbers[row] < 2 ? 0 : 3) + target.at(row)] += weights[row];
  }
  const SortedValues sorted = sort_values(dense_column(numbers), weights, &target, context);
  ASSERT_EQ(sorted.size(), by_value.size());
  for (std::size_t value = 0; value < sorted.size(); ++value) {
    EXPECT_EQ(sorted.weight(value, value + 1), by_value[sorted.values[value]]);
  }
  EXPECT_EQ(class_weights_by_bin(sorted, std::vector{2.0}), by_class);
}

TEST(SortedValues, ReadsCodedColumns) {
  TestContext context;
  RawColumn column{.info = {"x", ValueType::integer}, .numbers = {1, 5, 9}, .codes = Column(3, 4)};
  column.codes.set(0, 2);
  column.codes.set(1, 0);
  column.codes.set(2, 2);
  const SortedValues sorted = sort_values(column, {}, nullptr, context);
  EXPECT_THAT(sorted.values, ElementsAre(1, 9));
  EXPECT_THAT(sorted.cumulative, ElementsAre(0, 1, 3));
  EXPECT_EQ(sorted.null_weight, 1);
}

TEST(SortedValues, SortsLongColumnsInPieces) {
  TestContext context;
  constexpr int rows = 3'000'000;
  const auto numbers = numbers_from(rows, [](int row) { return row % 3 == 0 ? rows - row : 0; });
  const SortedValues sorted = sort_values(dense_column(numbers), {}, nullptr, context);
  ASSERT_EQ(sorted.size(), rows / 3 + 1);
  EXPECT_EQ(sorted.weight(0, 1), 2 * rows / 3);
  EXPECT_TRUE(std::is_sorted(sorted.values.begin(), sorted.values.end()));
}

TEST(SortedValues, KeepsToTheMemoryLimit) {
  TestContext context(1, 1000);
  EXPECT_THROW(sort_values(dense_column(std::vector<double>(1000)), {}, nullptr, context), Error);
}

}  // namespace
}  // namespace bayes::testing
