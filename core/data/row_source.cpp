#include "data/row_source.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace bayes {

void require_rows(const RawTable& table) {
  if (table.rows > 0 || table.sampling) return;
  throw Error(ErrorKind::unusable_data, "the source has no rows",
              "Rows of weight 0, and rows hidden by row security, do not count.");
}

bool rows_may_matter(const RawTable& outline, bool weighted) {
  return weighted || std::ranges::any_of(outline.columns, [](const RawColumn& column) {
           return column.dense || !column.unreadable.empty() ||
                  static_cast<std::size_t>(column.codes.states()) >= fewest_entities;
         });
}

void add_to_totals(const RawColumn& column, const RawTable& block, std::span<const double> cuts,
                   std::span<NumberTotals> totals) {
  for (std::size_t row = 0; row < block.rows; ++row) {
    const double number = column.number_at(row);
    if (std::isnan(number)) continue;
    NumberTotals& total = totals[cuts_up_to(cuts, number)];
    total.weight += block.weight(row);
    total.lowest = std::min(total.lowest, number);
    total.highest = std::max(total.highest, number);
    if (std::isfinite(number)) total.sum += static_cast<long double>(block.weight(row)) * number;
  }
}

void count_block(const CountQuery& query, const Dataset& rows, Context& context) {
  std::vector<int> all(query.families.size());
  std::iota(all.begin(), all.end(), 0);
  const bool has_nulls = rows.has_nulls();
  if (has_nulls && query.only_complete_rows) return query.count(complete_rows(rows, context), all);
  query.count(rows, all);
  if (has_nulls && query.count_incomplete) query.count_incomplete(rows, 0);
}

std::size_t rows_that_fit(std::size_t bytes_per_row, std::size_t memory_limit) {
  // Learning holds the raw rows, their states, merged and completed copies, bitmaps and sort keys.
  // For narrow rows, finding the entities takes more than that.
  const std::size_t working_bytes = std::max(6 * bytes_per_row + 64, 2 * bytes_per_row + 144);
  return std::max<std::size_t>(memory_limit / 4 * 3 / working_bytes, 100);
}

}  // namespace bayes
