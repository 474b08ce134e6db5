#include "pg/sources/shard_costs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/counting/family_groups.hpp"
#include "pg/sources/shard_values.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// In nanoseconds, as measured with every server on one machine. That is the worst case for work on
/// the shards: a real link only makes rows dearer.
class Prices {
 public:
  /// `machines` scan at once.
  Prices(const ShardLayout& layout, double rows, double machines)
      : layout_(layout), rows_(rows), machines_(machines) {}

  /// Of planning and starting a query on every shard.
  double query() const {
    return shards() * (layout_.is_citus ? 120'000 : 300'000 + 3 * round_trip());
  }

  /// Of fetching one row.
  double row(double columns) const {
    if (layout_.is_citus) return 300 + 75 * columns;
    return 220 + 55 * columns + round_trip() / layout_.fetch_size;
  }

  /// Of a query that does `work` on each row.
  double scan(double work) const { return query() + rows_ * (40 + work) / machines_; }

  /// A group is dearer than a row: it is built, perhaps spilled, and on Citus merged again.
  double grouping(double columns, double groups) const {
    return scan(30 + 35 * columns) + std::min(groups, rows_) * (2 * row(columns + 1) + 500);
  }

  /// Of working out the bin of each value in a column.
  double binning(const ShardColumn& column) const {
    return rows_ * (column.type == NUMERICOID ? 250 : 60) / machines_;
  }

  double shards() const { return static_cast<double>(layout_.shards); }

 private:
  double round_trip() const { return layout_.crosses_network ? 125'000 : 25'000; }

  const ShardLayout& layout_;
  double rows_;
  double machines_;
};

/// The graph is not known yet, so this expects a scan for every two variables, each as large as a
/// family of those with the most states.
double cost_of_families(std::vector<double> states, double binning, const Prices& prices) {
  constexpr std::size_t family_size = 3;
  constexpr double columns_per_scan = 6;
  std::ranges::sort(states, std::greater());
  double cells = 1;
  double family_cells = 1;
  for (std::size_t position = 0; position < states.size(); ++position) {
    cells *= states[position];
    if (position < family_size) family_cells = cells;
  }
  const auto columns = static_cast<double>(states.size());
  const double group_cells = std::max(cheap_cells, family_cells);
  if (cells <= group_cells) return prices.grouping(columns, prices.shards() * cells) + binning;
  const double width = std::min(columns, columns_per_scan);
  return std::ceil(columns / 2) *
         (prices.grouping(width, prices.shards() * group_cells) + binning * width / columns);
}

/// Of all the queries that `Shards` may run.
double cost_of_counts(const ShardedTable& table, const ShardProbe& probe, const Prices& prices,
                      Context& context) {
  constexpr double usual_bins = 16;
  constexpr double stretches_per_column = 300;
  const auto columns = static_cast<double>(table.columns().size());
  const auto sample_rows = static_cast<double>(travel_limit(table.columns().size(), context));
  double cost = prices.scan(0) + (table.weight() ? prices.grouping(3, 0) + prices.scan(50) : 0);
  cost += prices.scan(30) + std::min(sample_rows, probe.rows) * prices.row(columns);
  for (const ValuePack& pack : pack_columns(probe.columns)) {
    cost += prices.grouping(static_cast<double>(pack.columns.size()), prices.shards() * pack.cells);
  }

  std::vector<double> states;
  double binning = 0;
  double null_share = 0;
  for (std::size_t position = 0; position < probe.columns.size(); ++position) {
    const ColumnForecast& forecast = probe.columns[position];
    const ShardColumn& column = table.columns()[position];
    const bool is_binned = is_quantity(column.info.type) && forecast.values > few_values;
    if (forecast.has_many_values && !is_binned) {
      if (forecast.spells_quantities || column.info.is_variable) return HUGE_VAL;
      continue;
    }
    states.push_back(is_binned ? usual_bins : forecast.values);
    null_share += forecast.null_share;
    if (is_binned) binning += prices.binning(column);
    if (is_binned && forecast.values > most_coded_numbers) {
      cost +=
          prices.grouping(3, prices.shards() * stretches_per_column) + 2 * prices.binning(column);
    }
  }
  if (null_share > 0) {
    const double incomplete = std::min(sample_rows, probe.rows * std::min(null_share, 1.0));
    cost += prices.scan(15 * columns) + prices.grouping(columns, incomplete);
  }
  return cost + cost_of_families(std::move(states), binning, prices);
}

}  // namespace

double rows_worth_a_probe(const ShardedTable& table) {
  // postgres_fdw probes one shard after another, and that scan alone adds a tenth to a fetch of
  // few columns. Less is left for the fixed costs.
  const double queries_per_fetch = table.layout().is_citus ? 20 : 27;
  const Prices prices(table.layout(), 0, 1);
  return queries_per_fetch * prices.query() /
         prices.row(static_cast<double>(table.columns().size()));
}

ShardTransfer cheapest_transfer(const ShardedTable& table, const ShardProbe& probe,
                                double fetched_rows, bool needs_whole_rows, Context& context) {
  // Each way depends on more guesses than the one before, and must promise a clear gain over it.
  constexpr double clear_gain = 0.8;
  constexpr double storing_a_cell = 12;
  const ShardLayout& layout = table.layout();
  const Prices prices(layout, probe.rows,
                      layout.is_citus ? std::max(citus_machines(layout.relation), 1.0) : 1);
  const auto columns = static_cast<double>(table.columns_and_weight().size());
  const double storing = storing_a_cell * (columns + 1);
  const double rows = (probe.rows - fetched_rows) * (prices.row(columns) + storing);
  const double distinct = prices.grouping(columns, probe.distinct_rows) + probe.rows * storing;
  if (!needs_whole_rows &&
      cost_of_counts(table, probe, prices, context) < clear_gain * std::min(rows, distinct)) {
    return ShardTransfer::counts;
  }
  return distinct < clear_gain * rows ? ShardTransfer::distinct_rows : ShardTransfer::rows;
}

}  // namespace bayes::pg
