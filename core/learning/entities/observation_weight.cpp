#include "learning/entities/observation_weight.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/row_source.hpp"
#include "learning/entities/repeats.hpp"

namespace bayes {

namespace {

/// Whether one column's value gives a row's weight, as its class or its stratum does.
bool weights_follow_a_column(const RawTable& table, std::span<const int> columns,
                             Context& context) {
  return std::ranges::any_of(columns, [&](int position) {
    const RawColumn& column = table.columns[position];
    if (column.dense || distinct_values(column) * fewest_entities > table.rows) return false;
    context.poll();
    std::vector<double> by_code(column.codes.states() + 1);
    for (std::size_t row = 0; row < table.rows; ++row) {
      double& weight = by_code[column.codes.at(row) + 1];
      if (weight != 0 && weight != table.weights[row]) return false;
      weight = table.weights[row];
    }
    return true;
  });
}

/// Whether a few levels of weight, far apart, lie on rows that one column nearly tells apart.
bool single_out_rows(const RawTable& table, std::span<const int> columns) {
  constexpr std::size_t most_levels = 5;
  constexpr int least_level_ratio = 10;
  std::set<double> levels;
  for (const double weight : table.weights) {
    if (levels.insert(weight).second && levels.size() > most_levels) return false;
  }
  return *levels.rbegin() >= least_level_ratio * *levels.begin() &&
         std::ranges::any_of(columns, [&](int position) {
           const RawColumn& column = table.columns[position];
           return column.info.type == ValueType::real &&
                  distinct_values(column) >= std::max(table.rows / 2, fewest_entities);
         });
}

}  // namespace

double observation_weight(const RawTable& table, std::span<const int> columns, Context& context) {
  const auto [lightest, heaviest] = std::ranges::minmax(table.weights);
  if (lightest == 1 && heaviest == 1) return 1;
  const Repeats weighted = judge_repeats(table, columns, true, context);
  if (weighted.common_multiple > 1 && lightest != heaviest) return weighted.common_multiple;
  if (weighted.are_beyond_chance) return whole_rows;
  // GROUP BY leaves each combination once, so more rows than this to each are not grouped.
  constexpr double most_grouped_repeats = 1.25;
  const bool are_grouped =
      static_cast<double>(table.rows) < most_grouped_repeats * weighted.combinations;
  const auto is_fraction = [](double weight) { return weight != std::floor(weight); };
  const bool are_fractions =
      10 * std::ranges::count_if(table.weights, is_fraction) > std::ssize(table.weights);
  if (are_fractions && !are_grouped) return whole_rows;
  if (lightest == heaviest) return weighted.common_multiple;
  if (are_grouped) return single_out_rows(table, columns) ? whole_rows : 1;
  // Large counts that were grouped by one more column would give each combination as many rows.
  constexpr double lightest_survey_weight = 10;
  const bool are_surveyed = lightest >= lightest_survey_weight && weighted.fullest_share < 0.5;
  return are_surveyed || weights_follow_a_column(table, columns, context) ? whole_rows : 1;
}

}  // namespace bayes
