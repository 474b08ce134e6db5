#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parameters/counted_rows.hpp"
#include "pg/sources/shard_sql.hpp"
#include "pg/sources/source.hpp"

namespace bayes::pg {

/// The most distinct rows that travel from the shards for one purpose.
inline constexpr std::size_t most_travelling_rows = 100'000;

/// A source whose rows lie on other servers, which count them, so that only counts and samples
/// travel. Each member runs one or more queries on every shard.
class Shards {
 public:
  /// Nothing when the source must be read row by row. If it is sharded, a notice then says why.
  static std::optional<Shards> of(const Source& source, std::span<const int> columns,
                                  const std::optional<std::string>& weight, Context& context);

  double total_weight() const { return total_weight_; }
  const std::vector<ShardColumn>& columns() const { return columns_; }
  /// The column of each variable, as that variable needs it; nothing if one has none or is hidden.
  std::optional<std::vector<ShardColumn>> columns_of(std::span<const Variable> variables) const;

  /// A `marginal_table` of the columns; nothing if one has too many distinct values.
  std::optional<RawTable> marginals(std::span<const ShardColumn> columns);

  /// Each with its weight; nothing if too many would travel.
  std::optional<RawTable> distinct_rows() const { return all_groups({.columns = columns_}); }
  /// Weighted to stand for about as many rows as may travel. It knows the categories that it
  /// missed.
  RawTable sample(std::uint64_t seed);

  /// Every variable has a column.
  CountedRows count(std::span<const Variable> variables, const Dag& dag,
                    const ParameterOptions& options);

 private:
  struct ValueCount {
    /// NaN for NULL.
    double number;
    std::optional<std::string> text;
    double weight;
  };
  using ValueCounts = std::optional<std::vector<ValueCount>>;

  Shards(std::vector<std::string> parts, Context& context)
      : parts_(std::move(parts)), context_(&context), memory_(context.memory()) {}

  double weight_where(const std::string& filter) const;
  /// Nothing for a column with too many distinct values.
  const ValueCounts& values_of(const ShardColumn& column);
  RowStore new_store(std::span<const ShardColumn> columns) const;
  void read_groups(const GroupQuery& query, RowStore& store) const;
  std::size_t travel_limit(const GroupQuery& query) const;
  std::optional<RawTable> all_groups(GroupQuery query) const;
  RawTable draw(GroupQuery query, double weight, RowStore store) const;
  std::string is_incomplete_sql(std::span<const ShardColumn> columns,
                                std::span<const Variable> variables);

  std::vector<std::string> parts_;
  std::vector<ShardColumn> columns_;
  NameIndex names_;
  /// The weight column in SQL, or empty.
  std::string weight_;
  double total_weight_ = 0;
  Context* context_;
  /// By the column's SQL.
  std::map<std::string, ValueCounts> values_;
  Reservation memory_;
};

/// Tells the user that a sharded source is read row by row after all.
void announce_full_scan(const std::string& reason, Context& context);

}  // namespace bayes::pg
