#include "data/ingest/row_store.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/random.hpp"
#include "data/row_sample.hpp"
#include "data/row_selection.hpp"
#include "support/test_context.hpp"
#include "support/text_table.hpp"

namespace bayes {
namespace {

using testing::TextColumn;

ValueType type_of_cells(const std::vector<std::string>& cells) {
  testing::TestContext context;
  return testing::table_of({{"x", cells}}, context).columns[0].info.type;
}

std::vector<std::string> counting_cells(int count) {
  std::vector<std::string> cells(count);
  for (int index = 0; index < count; ++index) cells[index] = std::to_string(index);
  return cells;
}

TEST(RowStore, TextTakesTheTypeOfItsValuesUnlessTheyAreCodes) {
  EXPECT_EQ(type_of_cells({"1", " 2 ", "", "NaN"}), ValueType::integer);
  EXPECT_EQ(type_of_cells({"1", "0.5", "-Infinity"}), ValueType::real);
  EXPECT_EQ(type_of_cells({"2024-01-31", "2023-12-01"}), ValueType::date);
  EXPECT_EQ(type_of_cells({"2024-01-31", "2023-12-01 10:00"}), ValueType::timestamp);
  EXPECT_EQ(type_of_cells({"01234", "90210"}), ValueType::text);
  EXPECT_EQ(type_of_cells({"1.1", "1.10"}), ValueType::text);
  EXPECT_EQ(type_of_cells({"1", "2024-01-31"}), ValueType::text);
  EXPECT_EQ(type_of_cells({"9007199254740993", "9007199254740992"}), ValueType::text);
  EXPECT_EQ(type_of_cells({"1", "2", "NA"}), ValueType::integer);
  EXPECT_EQ(type_of_cells({"1", "2", "None"}), ValueType::text);
  EXPECT_EQ(type_of_cells({"1", "NA"}), ValueType::text);
  std::vector<std::string> many = counting_cells(20);
  many.emplace_back("NA");
  EXPECT_EQ(type_of_cells(many), ValueType::integer);
}

TEST(RowStore, KeepsEveryCellAsCodesWidenAndBlocksSpill) {
  constexpr int rows = 70'000;
  TextColumn few{"few"};
  TextColumn words{"words"};
  for (int row = 0; row < rows; ++row) {
    few.cells.push_back(row % 9 == 0 ? "" : "v" + std::to_string(row / 100));
    words.cells.push_back(row == rows - 1 ? "oops" : std::to_string(row));
  }
  testing::TestContext context(1, 64 << 20);
  const RawTable table =
      testing::store_of({{"many", counting_cells(rows)}, few, words}, context, 0).take_all(context);
  ASSERT_TRUE(table.columns[0].dense);
  EXPECT_EQ(table.columns[2].unreadable, "over 65000 distinct values");
  for (int row = 0; row < rows; ++row) {
    const State code = table.columns[1].codes.at(row);
    ASSERT_EQ(table.columns[0].number_at(row), row);
    ASSERT_EQ(code == unobserved ? "" : table.columns[1].labels[code], few.cells[row]);
  }
}

TEST(RowSample, IsUniformOverEqualRowsAndIndependentOfOrder) {
  TextColumn column{"x"};
  for (int row = 0; row < 40'000; ++row)
    column.cells.push_back(std::to_string(row % 2 == 0 ? 0 : row % 1000));
  const auto tally = [&] {
    testing::TestContext context(1, 2 << 20);
    RowStore store = testing::store_of({column}, context, 0);
    const RawTable sample = sample_rows(store, 4000, 7, context);
    std::map<double, int> counts;
    for (std::size_t row = 0; row < sample.rows; ++row) ++counts[sample.columns[0].number_at(row)];
    return counts;
  };
  const std::map<double, int> counts = tally();
  EXPECT_NEAR(counts.at(0), 2000, 4 * std::sqrt(20'000 * 0.1 * 0.9));
  // Each other value has 40 copies, and is missed with probability 0.9^40.
  EXPECT_NEAR(static_cast<double>(counts.size()), 1 + 500 * (1 - std::pow(0.9, 40)), 10);
  Random(4).shuffle(column.cells);
  EXPECT_EQ(tally(), counts);
}

TEST(RowSelection, ForgetsTheValuesThatItsRowsLack) {
  testing::TestContext context;
  const RawTable table = testing::table_of({{"x", {"c", "a", "", "b"}}}, context);
  const RawTable some = select_rows(table, std::vector<std::uint32_t>{2, 0, 3}, context);
  EXPECT_THAT(some.columns[0].labels, ::testing::ElementsAre("b", "c"));
  EXPECT_EQ(some.columns[0].codes.at(0), unobserved);
  EXPECT_EQ(some.columns[0].codes.at(1), 1);
}

}  // namespace
}  // namespace bayes
