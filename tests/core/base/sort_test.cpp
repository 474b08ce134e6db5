#include "base/sort.hpp"

#include <gtest/gtest.h>

#include "base/random.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

TEST(CancellableSort, EqualsTheLibrarysSortHoweverManyTiesThereAre) {
  TestContext context;
  Random random(1);
  for (const int size : {0, 1, 8192, 8193, 60'000}) {
    for (const int values : {1, 2, 300, 1 << 30}) {
      std::vector<int> items(size);
      for (int& item : items) item = random.below(values);
      std::vector<int> expected = items;
      std::ranges::sort(expected, std::greater());
      cancellable_sort(items, std::greater(), context);
      EXPECT_EQ(items, expected) << size << ' ' << values;
    }
  }
}

TEST(CancellableSort, OrdersRowsByHashAndThenAsAsked) {
  TestContext context(2);
  Random random(2);
  std::vector<KeyedRow> rows;
  for (std::uint32_t row = 0; row < 70'000; ++row) {
    rows.emplace_back(scramble(row % 2 == 0 ? 1 : random.below(5000)), row);
  }
  std::vector<KeyedRow> expected = rows;
  std::ranges::sort(expected, {}, [](KeyedRow row) { return std::pair(row.first, ~row.second); });
  sort_by_hash(rows, context, std::greater());
  EXPECT_EQ(rows, expected);
}

}  // namespace
}  // namespace bayes::testing
