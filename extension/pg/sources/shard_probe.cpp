#include "pg/sources/shard_probe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "pg/subtransaction.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// How many different things `draws` rows hold, from how often each came up in a random sample.
///
/// At most, new ones keep coming at the rate at which they last did (Good, 1953). At least, the
/// unseen ones are all equally common (Shen, Chao and Lin, 2003). This lies midway, in proportion.
double distinct_among(double draws, std::span<const double> counts) {
  double drawn = 0;
  double seen = 0;
  for (const double count : counts) {
    drawn += count;
    seen += count > 0 ? 1 : 0;
  }
  const auto once = static_cast<double>(std::ranges::count(counts, 1));
  const auto twice = static_cast<double>(std::ranges::count(counts, 2));
  if (draws <= drawn || once == 0) return std::min(seen, draws);
  const double most_new = (draws - drawn) * once / drawn;
  const double unseen = once * once / (2 * (twice + 1));
  const double fewest_new = -unseen * std::expm1(-most_new / unseen);
  return std::sqrt((seen + fewest_new) * (seen + most_new));
}

ColumnForecast forecast_of(const RawColumn& column, ValueType declared, const RawTable& probed,
                           double rows) {
  ColumnForecast forecast{
      .values = rows,
      .has_many_values = true,
      .spells_quantities = declared == ValueType::text && is_quantity(column.info.type)};
  if (column.dense) {
    for (std::size_t row = 0; row < probed.rows; ++row) {
      if (std::isnan(column.numbers[row])) forecast.null_share += probed.weight(row);
    }
  } else if (column.unreadable.empty()) {
    const std::vector<double> counts = code_weights(column.codes, probed.weights);
    const std::size_t most_codes = declared == ValueType::text ? max_states : most_coded_numbers;
    forecast.values = std::max(distinct_among(rows, counts), 1.0);
    forecast.has_many_values = forecast.values > 4 * static_cast<double>(most_codes);
    forecast.null_share = counts.back();
  }
  forecast.null_share /= std::max(probed.total_weight(), 1.0);
  return forecast;
}

}  // namespace

ShardProbe probe_shards(const ShardedTable& table, double expected_rows, Context& context) {
  constexpr double largest_share = 0.01;
  const ShardLayout& layout = table.layout();
  const std::vector<ShardColumn> columns = table.columns_and_weight();
  const std::size_t most_rows = travel_limit(columns.size(), context) / 2;
  const std::size_t most_per_part = most_rows / layout.parts.size() + 1;
  const double share =
      std::min(largest_share, static_cast<double>(most_rows) / std::max(2 * expected_rows, 1.0));
  RawTable probed;
  const auto run = [&] {
    probed = table
                 .read({.columns = columns, .draw = RowDraw{share}, .limit = most_per_part},
                       std::numeric_limits<std::size_t>::max(), context)
                 .take_all(context);
  };
  if (layout.is_citus) {
    // A subtransaction would tie each shard to one of the few connections that a probe opens.
    if (!has_only_heap_parts(layout.relation)) return {.refusal = "they are not in heap tables"};
    run();
  } else if (const auto refusal =
                 refusal_of(run, {ERRCODE_UNDEFINED_COLUMN, ERRCODE_UNDEFINED_FUNCTION,
                                  ERRCODE_FEATURE_NOT_SUPPORTED, ERRCODE_INSUFFICIENT_PRIVILEGE})) {
    // A remote view has no row addresses, remote grants on columns do not cover them, and a remote
    // type may lack equality.
    return {.refusal = *refusal};
  }

  // Where a part reached its limit, the groups that came stand for the others.
  const double drawn = probed.total_weight();
  ShardProbe probe{.rows = probed.rows < most_per_part ? drawn / share : table.count_rows()};
  const double shards_per_part =
      static_cast<double>(layout.shards) / static_cast<double>(layout.parts.size());
  const double rows_stood_for = drawn / share;
  if (drawn > 0) {
    probe.distinct_rows = distinct_among(rows_stood_for / shards_per_part, probed.weights) *
                          shards_per_part * probe.rows / rows_stood_for;
  }
  for (std::size_t position = 0; position < table.columns().size(); ++position) {
    probe.columns.push_back(
        forecast_of(probed.columns[position], columns[position].info.type, probed, probe.rows));
  }
  return probe;
}

}  // namespace bayes::pg
