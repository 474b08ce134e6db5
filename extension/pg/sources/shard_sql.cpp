#include "pg/sources/shard_sql.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/random.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"
#include "schema/value_scale.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

// Not interval, whose equality takes a year for 360 days, and no enum or domain, which postgres_fdw
// does not ship.
constexpr Choice<Oid> groupable_types[] = {
    {"bool", BOOLOID},           {"int2", INT2OID},
    {"int4", INT4OID},           {"int8", INT8OID},
    {"float4", FLOAT4OID},       {"float8", FLOAT8OID},
    {"numeric", NUMERICOID},     {"date", DATEOID},
    {"timestamp", TIMESTAMPOID}, {"text", TEXTOID},
    {"varchar", VARCHAROID},     {"bpchar", BPCHAROID},
    {"uuid", UUIDOID},           {"timestamptz", TIMESTAMPTZOID}};

bool has_nan(Oid type) {
  return type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
}

std::string array_sql(std::span<const std::string> values, Oid type) {
  std::string list;
  for (const std::string& value : values) list += (list.empty() ? "" : ", ") + sql_literal(value);
  return fmt::format("ARRAY[{}]::pg_catalog.{}[]", list, name_of(type, groupable_types));
}

std::string float_sql(double value) {
  return fmt::format("'{}'::pg_catalog.float8", format_value(value, ValueType::real));
}

/// By bisection, since far from 1970 many timestamps are read as one number.
std::string first_moment_from(double cut, Oid type) {
  const bool is_date = type == DATEOID;
  const auto datum = [&](std::int64_t moment) {
    return is_date ? DateADTGetDatum(static_cast<DateADT>(moment)) : TimestampGetDatum(moment);
  };
  const std::int64_t end = is_date ? DATE_END_JULIAN - POSTGRES_EPOCH_JDATE : END_TIMESTAMP;
  std::int64_t low = is_date ? DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE : MIN_TIMESTAMP;
  for (std::int64_t high = end; low < high;) {
    const std::int64_t middle = std::midpoint(low, high);
    if (quantity_of(datum(middle), type) < cut) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == end ? "Infinity" : SqlType(type).spell(datum(low)) + " UTC";
}

std::string first_float4_from(double cut) {
  float nearest = DatumGetFloat4(make_quantity(cut, FLOAT4OID));
  if (quantity_of(Float4GetDatum(nearest), FLOAT4OID) < cut)
    nearest = std::nextafter(nearest, HUGE_VALF);
  return fmt::format("{}", nearest);
}

/// Halfway to the double below. A cast to float8 would be slow, and fail outside its range.
std::string first_numeric_from(double cut) {
  const auto widened = [](double value) {
    return std::isinf(value) ? std::copysign(0x1p1024L, value) : value;
  };
  return fmt::format("{:.40e}", (widened(cut) + widened(std::nextafter(cut, -HUGE_VAL))) / 2);
}

/// The lowest value of the type that training reads as `cut` or more.
std::string lowest_from(double cut, Oid type) {
  if (type == FLOAT8OID || cut == -HUGE_VAL) return format_value(cut, ValueType::real);
  if (type == FLOAT4OID) return first_float4_from(cut);
  if (type == NUMERICOID) return first_numeric_from(cut);
  return first_moment_from(cut, type);
}

std::string is_drawn_sql(const ShardQuery& query, const RowDraw& draw, const std::string& salt) {
  const std::string hash = fmt::format("pg_catalog.hashtidextended(ctid, {})", salt);
  if (query.weight.empty()) {
    const long double bound = std::min(0x1p64L * draw.rate - 0x1p63L, 0x1p63L - 1);
    return fmt::format("{} OPERATOR(pg_catalog.<) '{:.0f}'::pg_catalog.int8", hash, bound);
  }
  return fmt::format(
      "pg_catalog.float8abs({}::pg_catalog.float8) OPERATOR(pg_catalog.<) "
      "pg_catalog.float8mul({}::pg_catalog.float8, {})",
      hash, query.weight, float_sql(0x1p63 * draw.rate));
}

std::string part_sql(const ShardQuery& query, const ShardLayout& layout, std::size_t part) {
  std::string weight = (query.weight.empty() ? "1" : query.weight) + "::pg_catalog.float8";
  if (query.is_grouped) {
    weight = query.weight.empty() ? "pg_catalog.count(*)::pg_catalog.float8"
                                  : fmt::format("pg_catalog.sum({})", weight);
  }
  std::string sql = "(SELECT ";
  std::string grouping;
  for (std::size_t at = 0; at < query.columns.size(); ++at) {
    sql += fmt::format("{} AS c{}, ", query.columns[at].sql, at);
    grouping += fmt::format("{}{}", at == 0 ? " GROUP BY " : ", ", at + 1);
  }
  sql += weight + " AS weight";
  for (std::size_t at = 0; at < query.aggregates.size(); ++at)
    sql += fmt::format(", {} AS a{}", query.aggregates[at], at);
  if (query.is_grouped && !query.columns.empty()) {
    // Without statistics a shard may group by sorting, which is slower than sending all its rows.
    // An xid can only be hashed.
    sql += ", '0'::pg_catalog.xid AS hashed";
    grouping += fmt::format(", {}", query.columns.size() + query.aggregates.size() + 2);
  }
  sql += fmt::format(" FROM {} WHERE {}", layout.parts[part], query.filter);
  if (query.draw) {
    // Each shard draws lots of its own.
    std::string salt = std::to_string(scramble(scramble(query.draw->seed) + part) >> 2);
    if (layout.is_citus) salt += " OPERATOR(pg_catalog.+) tableoid::pg_catalog.int8";
    sql += " AND " + is_drawn_sql(query, *query.draw, salt);
  }
  // The planner also expects HAVING to drop groups, which decides it for grouping remotely.
  if (query.is_grouped)
    sql += fmt::format("{} HAVING {} OPERATOR(pg_catalog.>) 0", grouping, weight);
  if (!query.limit) return sql + ")";
  // Under a plain LIMIT the planner would fetch sorted rows, hoping to stop early. A materialized
  // query is planned whole, and still fetched only as far as it is read.
  return fmt::format(
      "(WITH part AS MATERIALIZED {}) SELECT *, pg_catalog.row_number() OVER (ROWS CURRENT ROW) AS "
      "place FROM part LIMIT {})",
      sql, *query.limit);
}

}  // namespace

bool shards_can_group(unsigned type) {
  return !name_of(type, groupable_types).empty();
}

bool shards_can_sum(unsigned type) {
  return has_nan(type) || type == INT2OID || type == INT4OID || type == INT8OID;
}

bool shards_can_bin(const ShardColumn& column, const Variable& variable) {
  return variable.is_binned() && is_quantity(column.info.type) &&
         comparable(column.info.type, variable.codec.type);
}

ShardColumn as_stretch(const ShardColumn& column, std::span<const double> cuts) {
  const bool is_integer = shards_can_sum(column.type) && !has_nan(column.type);
  const Oid type = is_integer ? FLOAT8OID : column.type;
  std::vector<std::string> bounds;
  for (const double cut : cuts) bounds.push_back(lowest_from(cut, type));
  // NaN sorts last.
  if (has_nan(column.type)) bounds.emplace_back("NaN");
  return {{.name = column.info.name, .type = ValueType::integer},
          INT4OID,
          fmt::format("pg_catalog.width_bucket({}{}, {})", column.sql,
                      is_integer ? "::pg_catalog.float8" : "", array_sql(bounds, type))};
}

ShardColumn as_variable(const ShardColumn& column, const Variable& variable) {
  ShardColumn result = column;
  result.info.name = variable.name;
  result.info.is_variable = true;
  result.info.keep_text = variable.codec.type == ValueType::text;
  result.info.notation = variable.codec.notation;
  if (!shards_can_bin(column, variable)) return result;
  std::vector<double> floors{-HUGE_VAL};
  floors.insert(floors.end(), variable.codec.cuts.begin(), variable.codec.cuts.end());
  std::vector<std::string> spelt;
  spelt.reserve(floors.size());
  for (const double floor : floors) spelt.push_back(format_value(floor, ValueType::real));
  // The stretch of NaN lies past the array, which gives NULL.
  result.sql = fmt::format("({})[{}]", array_sql(spelt, FLOAT8OID), as_stretch(column, floors).sql);
  result.type = FLOAT8OID;
  return result;
}

std::string is_missing_sql(const ShardColumn& column) {
  std::string sql = column.sql + " IS NULL";
  if (has_nan(column.type)) sql += fmt::format(" OR {} OPERATOR(pg_catalog.=) 'NaN'", column.sql);
  return "(" + sql + ")";
}

std::string is_among_sql(const ShardColumn& column, std::span<const std::string> values) {
  // What a foreign table declares as text may be an enum on its server. A cast to text would not
  // be sent there, but a concatenation is.
  const bool is_text = SqlType(column.type).is_string();
  return fmt::format("({0} IS NOT NULL AND ({0}{1}) OPERATOR(pg_catalog.=) ANY ({2}))", column.sql,
                     is_text ? " OPERATOR(pg_catalog.||) ''::pg_catalog.text" : "",
                     array_sql(values, is_text ? TEXTOID : column.type));
}

std::string is_within_sql(const ShardColumn& column, double least, double end) {
  // A numeric may not fit a float8, and an integer is slow to make a numeric.
  const auto bound = [&](double value) {
    return column.type == NUMERICOID ? fmt::format("{}", value) : float_sql(value);
  };
  return fmt::format(
      "({0} IS NOT NULL AND {0} OPERATOR(pg_catalog.>=) {1} AND {0} OPERATOR(pg_catalog.<) {2})",
      column.sql, bound(least), bound(end));
}

std::vector<std::string> totals_sql(const ShardColumn& column, const std::string& weight) {
  std::string term = column.sql + "::pg_catalog.float8";
  std::string is_summed = "true";
  if (column.type == DATEOID) {
    term = fmt::format("pg_catalog.float8mul(pg_catalog.date_mi({}, '1970-01-01'), {})", column.sql,
                       float_sql(seconds_per_day));
    is_summed = fmt::format("pg_catalog.isfinite({})", column.sql);
  } else if (has_nan(column.type)) {
    const ShardColumn size{.type = column.type,
                           .sql = fmt::format("pg_catalog.abs({})", column.sql)};
    is_summed = is_within_sql(size, least_summed, most_summed);
  }
  if (!weight.empty())
    term = fmt::format("pg_catalog.float8mul({}, {}::pg_catalog.float8)", term, weight);
  // postgres_fdw ships nothing that turns a timestamp into a number.
  const std::string sum =
      column.info.type == ValueType::timestamp
          ? "NULL::pg_catalog.float8"
          : fmt::format("pg_catalog.sum({}) FILTER (WHERE {})", term, is_summed);
  return {fmt::format("pg_catalog.min({})", column.sql),
          fmt::format("pg_catalog.max({})", column.sql), sum};
}

std::string shard_sql(const ShardQuery& query, const ShardLayout& layout,
                      const std::string& select_list) {
  std::vector<std::string> unions;
  for (std::size_t part = 0; part < layout.parts.size(); ++part)
    unions.push_back(part_sql(query, layout, part));
  // In pairs, since the parser recurses as deep as the unions nest.
  for (std::size_t step = 1; step < unions.size(); step *= 2) {
    for (std::size_t at = 0; at + step < unions.size(); at += 2 * step) {
      unions[at] = fmt::format("({} UNION ALL {})", unions[at], unions[at + step]);
    }
  }
  // Citus would pass the rows of a subquery through a file.
  if (select_list == "*") return unions.front();
  return fmt::format("SELECT {} FROM {} AS parts", select_list, unions.front());
}

}  // namespace bayes::pg
