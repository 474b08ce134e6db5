#include <algorithm>

#include <gmock/gmock.h>

#include "columns.hpp"
#include "discretize/discretize.hpp"

namespace bayes::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(Mdl, FindsWhereTheClassChanges) {
  const auto numbers = numbers_from(30'000, [](int row) { return row % 10'000; });
  const Column target = target_from(numbers, 3, [](double x) {
    return x < 1234 ? 0 : x < 7777 ? 1 : 2;
  });
  EXPECT_THAT(cuts_of(numbers, {CutMethod::mdl}, ValueType::integer, &target),
              ElementsAre(DoubleNear(1234, 2), DoubleNear(7777, 3)));
  EXPECT_EQ(cuts_of(numbers, {CutMethod::mdl, 2}, ValueType::integer, &target).size(), 1);
}

TEST(Mdl, TellsAChangeFromNoise) {
  Random random(5);
  const auto numbers = numbers_from(50'000, [&](int) { return random.uniform(); });
  const Column noise = target_from(numbers, 2, [&](double) { return random.below(2); });
  EXPECT_THAT(cuts_of(numbers, {CutMethod::mdl}, ValueType::real, &noise), ElementsAre());
  const Column step =
      target_from(numbers, 2, [&](double x) { return random.uniform() < (x < 0.37 ? 0.3 : 0.7); });
  EXPECT_THAT(cuts_of(numbers, {CutMethod::mdl}, ValueType::real, &step),
              ElementsAre(DoubleNear(0.37, 0.003)));
}

// Two pure halves of n rows gain n bits and cost log2(n - 1) + log2(7) - 2. With one row of each
// half swapped, n = 20 gains 10.6 bits at a cost of 6.9, and n = 10 gains 2.8 at a cost of 6.9.
TEST(Mdl, AppliesFayyadAndIranisCriterion) {
  for (const int rows : {10, 20}) {
    const auto numbers = numbers_from(rows, [&](int row) { return row < rows / 2 ? 0 : 1; });
    Column target = target_from(numbers, 2, [](double x) { return x; });
    target.set(0, 1);
    target.set(rows - 1, 0);
    EXPECT_EQ(cuts_of(numbers, {CutMethod::mdl}, ValueType::real, &target).size(), rows / 20);
  }
}

double rows_right(const SortedValues& sorted, const std::vector<double>& cuts) {
  const std::vector<double> weights = class_weights_by_bin(sorted, cuts);
  double right = 0;
  for (auto bin = weights.begin(); bin != weights.end(); bin += sorted.classes) {
    right += *std::max_element(bin, bin + sorted.classes);
  }
  return right;
}

TEST(Accuracy, EachSearchNearsTheBestTwoCuts) {
  Random random(6);
  TestContext context;
  for (int trial = 0; trial < 10; ++trial) {
    const auto numbers = numbers_from(300, [&](int) { return random.below(40); });
    const Column target = target_from(numbers, 3, [&](double x) {
      return random.below(2) == 0 ? random.below(3) : static_cast<int>(x / (7 + trial)) % 3;
    });
    const SortedValues sorted = sort_values(dense_column(numbers), {}, &target, context);
    double best = 0;
    for (int first = 1; first < 40; ++first) {
      for (int second = first + 1; second < 40; ++second) {
        best = std::max(best, rows_right(sorted, {1.0 * first, 1.0 * second}));
      }
    }
    for (const auto& [name, search] : cut_searches) {
      const double right =
          rows_right(sorted, choose_cuts(sorted, {CutMethod::accuracy, 3, search}, context));
      EXPECT_GE(right, search == CutSearch::hill_climbing ? 0.93 * best : best) << name;
    }
  }
}

TEST(Accuracy, FindsAStripeThatNoSingleCutHelps) {
  const auto numbers = numbers_from(1000, [](int row) { return row; });
  const Column target = target_from(numbers, 2, [](double x) { return x >= 413 && x < 561; });
  for (const auto& [name, search] : cut_searches) {
    EXPECT_THAT(cuts_of(numbers, {CutMethod::accuracy, 6, search}, ValueType::integer, &target),
                ElementsAre(413, 561))
        << name;
  }
}

TEST(Hartemink, KeepsTheCutsThatCarryDependence) {
  Random random(7);
  const auto x = numbers_from(4000, [](int row) { return row % 100; });
  const auto y =
      numbers_from(4000, [&](int row) { return (x[row] < 15 ? 50 : 0) + random.below(10); });
  for (const bool x_first : {true, false}) {
    TestContext context(x_first ? 1 : 2);
    RawTable table{.rows = 4000};
    table.columns.push_back(dense_column(x, ValueType::integer, "x"));
    table.columns.push_back(dense_column(y, ValueType::integer, "y"));
    if (!x_first) std::swap(table.columns[0], table.columns[1]);
    const std::vector columns{x_first ? 0 : 1, x_first ? 1 : 0};
    const auto binned =
        discretize(table, columns, std::nullopt, {CutMethod::hartemink, 2}, context);
    EXPECT_THAT(binned[0].variable.codec.cuts, ElementsAre(15));
    EXPECT_THAT(binned[1].weights, ElementsAre(3400, 600));
  }
}

}  // namespace
}  // namespace bayes::testing
