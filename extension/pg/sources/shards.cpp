#include "pg/sources/shards.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/state_matcher.hpp"
#include "data/marginal_table.hpp"
#include "learning/family_groups.hpp"
#include "learning/large_source.hpp"
#include "pg/guard.hpp"
#include "pg/memory_scope.hpp"
#include "pg/scan.hpp"
#include "pg/sources/shard_layout.hpp"
#include "pg/sources/table_reader.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// A sample holds each of them twice, as known and as read, and must still code them.
constexpr std::size_t most_counted_texts = 30'000;

/// postgres_fdw spells a select list's constants by the session's settings, which could round a
/// bin's bound or swap its day and month. An error leaves it to the rollback to restore them.
void with_exact_constants(const std::function<void()>& query) {
  const int level = guarded([] {
    const int nest_level = NewGUCNestLevel();
    set_config_option("datestyle", "ISO", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
                      false);
    set_config_option("extra_float_digits", "3", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
                      0, false);
    return nest_level;
  });
  query();
  guarded([&] { AtEOXact_GUC(true, level); });
}

/// Passes on the values of each row of a small result.
void visit_rows(const std::string& sql,
                const std::function<void(const Datum*, const bool*)>& visit) {
  struct Visitor : RowReceiver {
    void receive(TupleTableSlot* row) override {
      const MemoryScope scope;
      guarded([&] { slot_getallattrs(row); });
      (*visit)(row->tts_values, row->tts_isnull);
    }
    const std::function<void(const Datum*, const bool*)>* visit = nullptr;
  } visitor;
  visitor.visit = &visit;
  with_exact_constants([&] { scan(sql, visitor); });
}

double sum_of_weights(const RawTable& table) {
  return std::accumulate(table.weights.begin(), table.weights.end(), 0.0);
}

}  // namespace

void announce_full_scan(const std::string& reason, Context& context) {
  context.notice("all rows travel from the shards, because " + reason);
}

std::optional<Shards> Shards::of(const Source& source, std::span<const int> columns,
                                 const std::optional<std::string>& weight, Context& context) {
  ShardLayout layout = source.relation() ? find_shards(*source.relation()) : ShardLayout();
  if (layout.parts.empty() || columns.empty()) return std::nullopt;
  Shards shards(std::move(layout.parts), context);
  const auto take = [&](int column, bool is_possible) {
    const std::string& name = source.columns()[column].name;
    if (!is_possible) {
      layout.obstacle = fmt::format("column {} has the type {}", quote(name),
                                    SqlType(source.sql_type(column)).name());
    } else if (has_loose_collation(source.relation().value_or(0), name)) {
      layout.obstacle = fmt::format("column {} has a nondeterministic collation", quote(name));
    }
    return sql_identifier(name);
  };
  std::vector<std::string> names;
  for (const int column : columns) {
    const unsigned type = source.sql_type(column);
    shards.columns_.push_back(
        {source.columns()[column], type, take(column, shards_can_group(type))});
    names.push_back(source.columns()[column].name);
  }
  shards.names_ = NameIndex(std::move(names));
  std::string weight_sql;
  if (weight) {
    const int column = source.names().require(*weight, "weight column");
    weight_sql = take(column, shards_can_sum(source.sql_type(column)));
  }
  if (!layout.obstacle.empty()) {
    announce_full_scan(layout.obstacle, context);
    return std::nullopt;
  }
  // The scan row by row reports a wrong weight, and an empty source.
  if (weight && shards.weight_where(fmt::format("{0} IS NULL OR {0} OPERATOR(pg_catalog.<) 0 OR "
                                                "{0} OPERATOR(pg_catalog.>) 1000000000000000",
                                                weight_sql)) > 0) {
    return std::nullopt;
  }
  shards.weight_ = weight_sql;
  shards.total_weight_ = shards.weight_where("true");
  if (shards.total_weight_ == 0) return std::nullopt;
  return shards;
}

std::optional<std::vector<ShardColumn>> Shards::columns_of(
    std::span<const Variable> variables) const {
  std::vector<ShardColumn> columns;
  for (const Variable& variable : variables) {
    const std::optional<int> column = names_.find(variable.name);
    if (!column || variable.kind == VariableKind::hidden) return std::nullopt;
    columns.push_back(as_variable(columns_[*column], variable));
  }
  return columns;
}

double Shards::weight_where(const std::string& filter) const {
  double total = 0;
  visit_rows(
      "SELECT weight FROM " + groups_sql({.filter = filter}, parts_, weight_),
      [&](const Datum* values, const bool* /*nulls*/) { total += DatumGetFloat8(values[0]); });
  return total;
}

const Shards::ValueCounts& Shards::values_of(const ShardColumn& column) {
  const auto [entry, is_new] = values_.try_emplace(column.sql);
  if (!is_new) return entry->second;
  context_->progress("counting values on the shards", static_cast<double>(values_.size() - 1) /
                                                          static_cast<double>(2 * columns_.size()));
  const std::size_t most =
      column.info.type == ValueType::text ? most_counted_texts : most_coded_numbers;
  const std::string groups =
      groups_sql({.columns = {&column, 1}, .limit = most + 1}, parts_, weight_);
  const SqlType type(column.type);
  const std::size_t bytes_before = memory_.bytes();
  std::vector<ValueCount> counts;
  visit_rows(fmt::format("SELECT c0, pg_catalog.sum(weight) FROM {} GROUP BY 1 LIMIT {}", groups,
                         most + 1),
             [&](const Datum* values, const bool* nulls) {
               const SqlValue value = nulls[0] ? SqlValue{std::nan("")} : type.read(values[0]);
               memory_.resize(static_cast<double>(memory_.bytes() + 2 * sizeof(ValueCount) +
                                                  value.text.value_or("").size()),
                              "the distinct values of the columns");
               counts.push_back({value.number, std::optional<std::string>(value.text),
                                 DatumGetFloat8(values[1])});
             });
  if (counts.size() <= most) {
    entry->second = std::move(counts);
  } else {
    memory_.resize(static_cast<double>(bytes_before), {});
  }
  return entry->second;
}

RowStore Shards::new_store(std::span<const ShardColumn> columns) const {
  std::vector<ColumnInfo> infos;
  for (const ShardColumn& column : columns) infos.push_back(column.info);
  return {std::move(infos), context_->memory().limit() / 8, temporary_files(), context_->memory()};
}

std::optional<RawTable> Shards::marginals(std::span<const ShardColumn> columns) {
  std::vector<RawColumn> outlines;
  std::vector<std::vector<double>> weights;
  for (const ShardColumn& column : columns) {
    const ValueCounts& values = values_of(column);
    if (!values) return std::nullopt;
    RowStore store = new_store({&column, 1});
    ColumnBuilder& builder = store.column(0);
    for (const ValueCount& value : *values) {
      const auto code = static_cast<std::uint16_t>(builder.add_value(value.number, value.text));
      builder.end_batch({&code, 1});
      store.end_batch(1, {&value.weight, 1});
      if (builder.mode() != ColumnBuilder::Mode::codes) return std::nullopt;
    }
    store.finish(*context_);
    RawTable table = store.take_all(*context_);
    weights.push_back(code_weights(table.columns[0].codes, table.weights));
    outlines.push_back(std::move(table.columns[0]));
  }
  return marginal_table(outlines, weights, *context_);
}

void Shards::read_groups(const GroupQuery& query, RowStore& store) const {
  TableQuery reading{.sql = "SELECT * FROM " + groups_sql(query, parts_, weight_)};
  if (query.limit) reading.sql += fmt::format(" LIMIT {}", *query.limit);
  for (const ShardColumn& column : query.columns) {
    reading.columns.push_back(
        {static_cast<int>(reading.columns.size()), SqlType(column.type), column.info.name});
  }
  reading.weight = {static_cast<int>(reading.columns.size()), SqlType(FLOAT8OID), "weight"};
  with_exact_constants([&] { read_query(reading, store, *context_); });
  store.finish(*context_);
}

std::size_t Shards::travel_limit(const GroupQuery& query) const {
  return std::min(most_travelling_rows, rows_that_fit(sizeof(double) * (query.columns.size() + 1),
                                                      context_->memory().limit()));
}

std::optional<RawTable> Shards::all_groups(GroupQuery query) const {
  RowStore store = new_store(query.columns);
  query.limit = travel_limit(query) + 1;
  read_groups(query, store);
  if (store.rows() == query.limit) return std::nullopt;
  return store.take_all(*context_);
}

/// Threshold sampling: a heavy group is always drawn and keeps its share of the weight, and a light
/// one is drawn in proportion to its weight and then counts as one row. If each distinct row had
/// the same chance, a common one would be missed or overweighted.
RawTable Shards::draw(GroupQuery query, double weight, RowStore store) const {
  const double rate = static_cast<double>(travel_limit(query)) / weight;
  query.rate = rate;
  read_groups(query, store);
  RawTable sample = store.take_all(*context_);
  for (double& row : sample.weights) row = std::max(row * rate, 1.0) / std::max(rate, 1.0);
  return sample;
}

RawTable Shards::sample(std::uint64_t seed) {
  RowStore store = new_store(columns_);
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const ValueCounts& values = values_of(columns_[at]);
    if (!values) continue;
    for (const ValueCount& value : *values) store.column(at).add_value(value.number, value.text);
  }
  return draw({.columns = columns_, .seed = seed}, total_weight_, std::move(store));
}

std::string Shards::is_incomplete_sql(std::span<const ShardColumn> columns,
                                      std::span<const Variable> variables) {
  std::string sql = "(false";
  for (std::size_t id = 0; id < variables.size(); ++id) {
    const ShardColumn& column = columns[id];
    const bool null_is_missing = variables[id].null_state == unobserved;
    const bool is_binned =
        variables[id].kind == VariableKind::binned && is_quantity(column.info.type);
    if (is_binned || !values_of(column)) {
      if (null_is_missing)
        sql += " OR " + is_missing_sql(columns_[names_.require(variables[id].name, "column")]);
      continue;
    }
    const StateMatcher matcher(variables[id]);
    std::vector<std::string> gaps;
    for (const ValueCount& value : *values_of(column)) {
      context_->poll();
      const Match match =
          value.text ? matcher.text(*value.text) : matcher.value(value.number, column.info.type);
      if (match.state != unobserved) continue;
      if (!value.text && std::isnan(value.number)) {
        sql += " OR " + is_missing_sql(column);
      } else {
        gaps.push_back(value.text ? *value.text : format_value(value.number, column.info.type));
      }
    }
    if (!gaps.empty()) sql += " OR " + is_among_sql(column, gaps);
  }
  return sql + ")";
}

CountedRows Shards::count(std::span<const Variable> variables, const Dag& dag,
                          const ParameterOptions& options) {
  Context& context = *context_;
  CountedRows rows{FamilyCounts(variables, dag, context)};
  const std::vector<ShardColumn> columns = columns_of(variables).value();
  const std::string is_incomplete = is_incomplete_sql(columns, variables);
  const double incomplete_weight = weight_where(is_incomplete);

  const std::vector<FamilyGroup> groups = group_families(variables, dag, context);
  for (std::size_t done = 0; done < groups.size(); ++done) {
    context.progress("counting on the shards",
                     static_cast<double>(done) / static_cast<double>(groups.size()));
    std::vector<ShardColumn> members;
    for (const VariableId member : groups[done].members) members.push_back(columns[member]);
    RowStore store = new_store(members);
    read_groups(
        {.columns = members, .filter = incomplete_weight > 0 ? "NOT " + is_incomplete : "true"},
        store);
    store.for_each_block("counting on the shards", context, [&](const RawTable& block) {
      const Dataset data = encode(block, variables, context);
      for (const VariableId node : groups[done].nodes) rows.complete.add(node, data, context);
      if (done == 0) rows.complete_weight += data.total_weight();
    });
  }
  if (incomplete_weight == 0 || options.missing == Missing::drop_rows) return rows;

  const GroupQuery query{.columns = columns, .filter = is_incomplete, .seed = options.seed};
  std::optional<RawTable> incomplete = all_groups(query);
  if (!incomplete) {
    incomplete = draw(query, incomplete_weight, new_store(columns));
    context.notice(
        fmt::format("a sample of {} distinct rows stands for the {:.0f} with NULLs on the shards",
                    incomplete->rows, incomplete_weight));
    const double scale = incomplete_weight / sum_of_weights(*incomplete);
    for (double& row : incomplete->weights) row *= scale;
  }
  rows.incomplete = encode(*incomplete, variables, context);
  return rows;
}

}  // namespace bayes::pg
