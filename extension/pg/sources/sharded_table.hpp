#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/ingest/row_store.hpp"
#include "pg/scan.hpp"
#include "pg/sources/shard_sql.hpp"
#include "pg/sources/source.hpp"

namespace bayes::pg {

/// The columns that a call reads of a sharded table, and the running of queries on them.
class ShardedTable {
 public:
  ShardedTable(ShardLayout layout, const Source& source, std::span<const int> columns,
               const std::optional<std::string>& weight);

  /// Its obstacle may also be a column that the shards cannot group.
  const ShardLayout& layout() const { return layout_; }
  const std::vector<ShardColumn>& columns() const { return columns_; }
  const std::optional<ShardColumn>& weight() const { return weight_; }
  /// Empty without weights.
  std::string weight_sql() const { return weight_ ? weight_->sql : ""; }
  std::vector<ShardColumn> columns_and_weight() const;

  void visit(const ShardQuery& query, const RowVisitor& visitor,
             const std::string& select_list = "*") const;
  double count_rows(const std::string& filter = "true") const;
  /// Rows that are not grouped have weights only if the table does.
  RowStore read(const ShardQuery& query, std::size_t resident_bytes, Context& context) const;
  /// Every row, as `Source::collect` gives them, though equal ones travel as one.
  RowStore read_distinct_rows(std::size_t resident_bytes, Context& context) const;

 private:
  ShardLayout layout_;
  std::vector<ShardColumn> columns_;
  std::optional<ShardColumn> weight_;
};

RowStore store_for(std::span<const ShardColumn> columns, std::size_t resident_bytes,
                   Context& context);

/// How many rows of that many columns may travel for one purpose, such as a sample.
std::size_t travel_limit(std::size_t columns, Context& context);

}  // namespace bayes::pg
