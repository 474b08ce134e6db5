#include "pg/sources/shard_values.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "data/counting/family_groups.hpp"
#include "data/row_selection.hpp"
#include "pg/sources/column_reader.hpp"
#include "pg/text.hpp"
#include "schema/state_matcher.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {

std::vector<ValuePack> pack_columns(std::span<const ColumnForecast> forecasts) {
  std::vector<ValuePack> packs;
  for (std::size_t column = 0; column < forecasts.size(); ++column) {
    if (forecasts[column].has_many_values) continue;
    // Even a column that looks constant may hold a few more values.
    const double values = std::max(forecasts[column].values, 2.0);
    auto pack = std::ranges::find_if(
        packs, [&](const ValuePack& other) { return other.cells * values <= cheap_cells; });
    if (pack == packs.end()) pack = packs.emplace(pack);
    pack->columns.push_back(column);
    pack->cells *= values;
  }
  return packs;
}

ShardValues::ShardValues(const ShardedTable& table, std::span<const ColumnForecast> forecasts,
                         const std::string& filter, Context& context)
    : table_(table) {
  const std::vector<ValuePack> packs = pack_columns(forecasts);
  for (std::size_t done = 0; done < packs.size(); ++done) {
    context.progress("counting values on the shards", 1.0 * done / packs.size());
    const std::vector<std::size_t>& columns = packs[done].columns;
    if (count(columns, filter, context) || columns.size() == 1) continue;
    for (const std::size_t column : columns) count({&column, 1}, filter, context);
  }
}

bool ShardValues::count(std::span<const std::size_t> positions, const std::string& filter,
                        Context& context) {
  std::vector<ShardColumn> columns;
  std::string select_list = "weight";
  for (const std::size_t position : positions) {
    select_list += fmt::format(", c{0}, c{0}::pg_catalog.text", columns.size());
    columns.push_back(table_.columns()[position]);
  }
  const bool is_one_of_numbers = columns.size() == 1 && columns[0].info.type != ValueType::text;
  // With room for NULL and NaN.
  const std::size_t most = (is_one_of_numbers ? most_coded_numbers : max_states) + 2;
  RowStore store = store_for(columns, context.memory().limit() / 8, context);
  std::vector<SqlType> types;
  std::vector<ColumnReader> readers;
  std::vector<Values> found;
  for (const ShardColumn& column : columns) {
    readers.emplace_back(types.emplace_back(column.type), store.column(readers.size()));
    found.push_back({.memory = Reservation(context.memory())});
  }
  bool is_cut_short = false;
  ColumnCells cells{};
  const auto add = [&](const Datum* row, const bool* nulls) {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      Values& values = found[at];
      const std::size_t cell = 1 + 2 * at;
      if (nulls[cell]) {
        cells.set_null(0);
        values.has_null = true;
      } else {
        readers[at].set(cells, 0, row[cell]);
        const std::string_view text = text_of(row[cell + 1]);
        const SqlValue value = types[at].read(row[cell]);
        if (values.by_text.size() <= most &&
            values.by_text.emplace(text, Value{value.number, value.text.has_value()}).second) {
          constexpr std::size_t per_value = 96;
          values.memory.resize(static_cast<double>(values.memory.bytes() + per_value + text.size()),
                               "the distinct values of the columns");
        }
      }
      readers[at].end_batch(cells, 1);
    }
    const double weight = DatumGetFloat8(row[0]);
    store.end_batch(1, {&weight, 1});
    is_cut_short |= DatumGetInt64(row[1 + 2 * columns.size()]) > static_cast<std::int64_t>(most);
  };
  table_.visit(
      {.columns = columns, .weight = table_.weight_sql(), .filter = filter, .limit = most + 1}, add,
      select_list + ", place");
  if (is_cut_short) return false;

  store.finish(context);
  const RawTable table = store.take_all(context);
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const RawColumn& column = table.columns[at];
    if (column.dense || !column.unreadable.empty() || found[at].by_text.size() > most) continue;
    found[at].outline = blank_like(column, 0, context);
    found[at].outline.source_weights = code_weights(column.codes, table.weights);
    columns_.emplace(positions[at], std::move(found[at]));
  }
  return true;
}

const RawColumn* ShardValues::outline(std::size_t column) const {
  const auto found = columns_.find(column);
  return found == columns_.end() ? nullptr : &found->second.outline;
}

std::optional<std::string> ShardValues::gap_sql(std::size_t column, const Variable& variable,
                                                Context& context) const {
  const ShardColumn& source = table_.columns()[column];
  const bool null_is_gap = variable.domain.null_state == unobserved;
  const auto found = columns_.find(column);
  if (found == columns_.end()) {
    if (!shards_can_bin(source, variable)) return std::nullopt;
    return null_is_gap ? is_missing_sql(source) : "";
  }
  const StateMatcher matcher(variable);
  std::vector<std::string> gaps;
  for (const auto& [text, value] : found->second.by_text) {
    context.poll();
    const bool is_too_long = trim(text).size() > max_name_bytes;
    const Match match = !value.is_text ? matcher.value(value.number, source.info.type)
                        : is_too_long  ? matcher.null()
                                       : matcher.text(text);
    if (match.state == unobserved) gaps.push_back(text);
  }
  std::string sql = null_is_gap && found->second.has_null ? is_missing_sql(source) : "";
  if (!gaps.empty()) sql += (sql.empty() ? "" : " OR ") + is_among_sql(source, gaps);
  return sql;
}

}  // namespace bayes::pg
