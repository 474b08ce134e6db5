#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/lists.hpp"
#include "data/raw_table.hpp"

// The search for entities looks at blocks of a few thousand rows. A block is chosen by values, not
// by position, so that rows which share those values stay together, and no order of rows matters.

namespace bayes {

/// About how many rows a block has.
inline constexpr std::size_t block_rows = 2048;

using Rows = std::vector<std::uint32_t>;
using RowGroups = Lists<std::uint32_t>;

/// Whether the column has a value or NULL for each row.
inline bool has_rows(const RawColumn& column) {
  return column.dense || column.codes.rows() > 0;
}

/// Equal for equal values, and for NULLs.
inline std::uint64_t value_key_at(const RawColumn& column, std::size_t row) {
  if (!column.dense) return column.codes.at(row);
  return bits_of(column.numbers[row]);
}

/// The rows of some of a column's values, each value a group. NULL is left out, and so is a value
/// that fills a quarter of the table.
RowGroups block_by_value(const RawTable& table, const RawColumn& column, Context& context);

/// The rows that have some values of the first column, among those some of the second, and so on
/// until they are about `size`.
Rows block_by_columns(const RawTable& table, std::span<const int> columns, Context& context,
                      std::size_t size = block_rows);

/// Each group divided by a column's values. Groups of fewer than `fewest` rows are dropped.
RowGroups split_groups(const RowGroups& groups, const RawColumn& column, std::size_t fewest,
                       Context& context);

RowGroups one_group(std::span<const std::uint32_t> rows);

/// Whether a column has one value within nearly every group, and not merely its commonest.
bool is_constant_within(const RowGroups& groups, const RawColumn& column, Context& context);

/// How often two rows agree on a column.
struct Agreement {
  /// When they are of one group, and when they are of any two.
  double within = 0;
  double by_chance = 1;
  /// The rows that have others in their group.
  double rows = 0;
  /// The intraclass correlation of the codes, where those are in order.
  double of_ranks = 0;

  /// Cohen's kappa: 1 for a column that is constant within groups, and 0 for one that ignores them.
  double kappa() const { return by_chance < 1 ? (within - by_chance) / (1 - by_chance) : 0; }
};

/// `codes` has a number below `count` for each row that the groups hold.
Agreement agreement_within(const RowGroups& groups, std::span<const std::uint32_t> codes,
                           std::size_t count, Context& context);

}  // namespace bayes
