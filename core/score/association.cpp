#include "score/association.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace bayes {
namespace {

/// Below this D^2 / V, the corrected p-value is over 0.01.
constexpr double least_telling_ratio = 8.5;

/// In which deviations are judged.
constexpr double ways = 3;

/// The mean and the variance of a position.
inline std::pair<double, double> position_moments(const double* shares, int count) {
  double mean = 0;
  double square = 0;
#pragma GCC unroll 3
  for (int position = 1; position < count; ++position) {
    mean += position * shares[position];
    square += position * position * shares[position];
  }
  return {mean, std::max(square - mean * mean, 0.0)};
}

}  // namespace

double deviation_tail(double deviation, double variance, double step) {
  const double size = (std::abs(deviation) - 0.5) / step;
  if (!(size > 0)) return 1;
  variance /= step * step;
  if (!(variance > 0)) return 0;
  // Bennett's exponent, which is half the deviance of a Poisson count.
  return std::erfc(
      std::sqrt(std::max((variance + size) * std::log1p(size / variance) - size, 0.0)));
}

void StratifiedAssociation::start(int rows, int columns, double design_effect) {
  rows_ = rows;
  columns_ = columns;
  effect_ = design_effect;
  using Self = StratifiedAssociation;
  static constexpr decltype(add_) by_size[3][3] = {
      {&Self::add_sized<2, 2>, &Self::add_sized<2, 3>, &Self::add_sized<2, 0>},
      {&Self::add_sized<3, 2>, &Self::add_sized<3, 3>, &Self::add_sized<3, 0>},
      {&Self::add_sized<0, 2>, &Self::add_sized<0, 3>, &Self::add_sized<0, 0>}};
  const auto place = [](int count) { return count == 2 || count == 3 ? count - 2 : 2; };
  add_ = by_size[place(rows)][place(columns)];
  if (std::max(rows, columns) > most_states) throw std::logic_error("too many states in a stratum");
  cells_.assign(static_cast<std::size_t>(distinct(rows)) * distinct(columns), {});
  trend_ = {};
  evidence_ = strata_ = 0;
  strongest_in_a_stratum_ = {};
}

template <int Rows, int Columns>
void StratifiedAssociation::add_sized(const double* counts, std::size_t row_length) {
  const int rows = Rows > 0 ? Rows : rows_;
  const int columns = Columns > 0 ? Columns : columns_;
  double row_shares[Rows > 0 ? Rows : most_states] = {};
  double column_shares[Columns > 0 ? Columns : most_states] = {};
  double weight = 0;
  double products = 0;
#pragma GCC unroll 3
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
#pragma GCC unroll 3
    for (int column = 0; column < columns; ++column) {
      const double count = counts[row * row_length + column];
      sum += count;
      column_shares[column] += count;
      products += count * (row * column);
    }
    weight += row_shares[row] = sum;
  }
  if (weight < 2 * effect_) return;
  const double per_weight = 1 / weight;
  const double count = weight / effect_;
  evidence_ += count;
#pragma GCC unroll 3
  for (double& share : row_shares) share *= per_weight;
#pragma GCC unroll 3
  for (double& share : column_shares) share *= per_weight;
  const auto [row_mean, row_variance] = position_moments(row_shares, rows);
  const auto [column_mean, column_variance] = position_moments(column_shares, columns);
  if (row_variance * column_variance == 0) return;
  ++strata_;
  const double spread = count * count / (count - 1);
  trend_.deviation += count * (products * per_weight - row_mean * column_mean);
  trend_.variance += spread * row_variance * column_variance;
  const int distinct_rows = distinct(rows);
  const int distinct_columns = distinct(columns);
  Sum* sum = cells_.data();
#pragma GCC unroll 3
  for (int row = 0; row < distinct_rows; ++row) {
    const double row_share = row_shares[row];
#pragma GCC unroll 3
    for (int column = 0; column < distinct_columns; ++column, ++sum) {
      const double share = row_share * column_shares[column];
      const double deviation = count * (counts[row * row_length + column] * per_weight - share);
      const double variance = spread * share * (1 - row_share) * (1 - column_shares[column]);
      sum->deviation += deviation;
      sum->variance += variance;
      if (deviation * deviation <= least_telling_ratio * variance || !(variance > 0)) continue;
      if (const double tail = deviation_tail(deviation, variance);
          tail < strongest_in_a_stratum_.p_value)
        strongest_in_a_stratum_ = {tail, deviation * deviation / variance};
    }
  }
}

StratifiedAssociation::Result StratifiedAssociation::finish() const {
  if (strata_ == 0) return {};
  const auto cells = static_cast<double>(cells_.size());
  Result result{std::min(ways * cells * strata_ * strongest_in_a_stratum_.p_value, 1.0),
                strongest_in_a_stratum_.strength};
  const auto consider = [&](const Sum& sum, double tests, double step) {
    if (!(sum.variance > 0) || sum.deviation * sum.deviation < least_telling_ratio * sum.variance)
      return;
    result.p_value =
        std::min(result.p_value, ways * tests * deviation_tail(sum.deviation, sum.variance, step));
    result.strength = std::max(result.strength, sum.deviation * sum.deviation / sum.variance);
  };
  for (const Sum& sum : cells_) consider(sum, cells, 1);
  consider(trend_, 1, (rows_ - 1) * (columns_ - 1));
  result.strength /= evidence_;
  return result;
}

// No tail of the test is below the normal one, so a finding needs some D^2 / V over one bound. The
// trend's deviation is a weighted sum of the cells'. Its variance is taken too low, as that of a
// position is at least half the chance that two differ.
std::vector<bool> may_be_associated(const TablesAbreast& tables, double design_effect,
                                    double level) {
  double bound = 0;
  while (ways * std::erfc(std::sqrt((bound + 1) / 2)) > level) ++bound;
  const int targets = tables.target_states;
  // Of two states, the first only mirrors the second.
  const int first_target = targets == 2 ? 1 : 0;
  struct Column {
    double share;
    double spread;
    double trend_deviation;
    double trend_variance;
    /// The most by which a D^2 passes its bound.
    double excess;
  };
  std::vector<Column> columns(tables.width);
  std::vector<std::pair<double, double>> sums(tables.width * targets);
  std::vector<double> target_shares(targets);
  for (std::size_t first = 0; first < tables.totals.size(); first += targets) {
    const std::span<const double> totals = tables.totals.subspan(first, targets);
    const double weight = std::accumulate(totals.begin(), totals.end(), 0.0);
    if (weight < 2 * design_effect || std::ranges::max(totals) == weight) continue;
    const double per_weight = 1 / weight;
    const double count = weight / design_effect;
    const double spread = count * count / (count - 1);
    for (int target = 0; target < targets; ++target)
      target_shares[target] = totals[target] * per_weight;
    const double target_variance = position_moments(target_shares.data(), targets).second;
    for (std::size_t at = 0; at < tables.width; ++at) {
      double total = 0;
      for (int target = 0; target < targets; ++target) total += tables.line(first + target)[at];
      Column& column = columns[at];
      column.share = total * per_weight;
      column.spread = spread * column.share * (1 - column.share);
      column.trend_variance += column.spread * target_variance / 2;
    }
    for (int target = first_target; target < targets; ++target) {
      const double share = target_shares[target];
      const double* line = tables.line(first + target).data();
      std::pair<double, double>* sum = &sums[target * tables.width];
      for (std::size_t at = 0; share > 0 && at < tables.width; ++at) {
        Column& column = columns[at];
        const double deviation = count * (line[at] * per_weight - column.share * share);
        const double variance = column.spread * (share * (1 - share));
        sum[at].first += deviation;
        sum[at].second += variance;
        column.excess = std::max(column.excess, deviation * deviation - bound * variance);
      }
    }
  }
  for (int target = first_target; target < targets; ++target) {
    for (std::size_t at = 0; at < tables.width; ++at) {
      const auto [deviation, variance] = sums[target * tables.width + at];
      columns[at].excess = std::max(columns[at].excess, deviation * deviation - bound * variance);
      columns[at].trend_deviation += target * deviation;
    }
  }

  // The correction for continuity takes 0.5 from each deviation, so less than this is no excess.
  constexpr double rounding = 0.01;
  std::vector<bool> suspects;
  suspects.reserve(tables.candidates.size());
  for (const auto& [position, first, end, last] : tables.candidates) {
    Column all = columns[last];
    all.trend_deviation *= static_cast<double>(end - first);
    for (std::size_t at = first; at < end; ++at) {
      all.trend_deviation += static_cast<double>(at - first) * columns[at].trend_deviation;
      all.trend_variance += columns[at].trend_variance;
      all.excess = std::max(all.excess, columns[at].excess);
    }
    suspects.push_back(std::max(all.excess, all.trend_deviation * all.trend_deviation -
                                                bound * all.trend_variance) > rounding);
  }
  return suspects;
}

}  // namespace bayes
