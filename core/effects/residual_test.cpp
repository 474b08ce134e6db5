#include "effects/residual_test.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <Eigen/Eigenvalues>

#include "base/sort.hpp"
#include "data/coarse_states.hpp"
#include "effects/adjuster.hpp"
#include "effects/outcome.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "score/chi_squared.hpp"

namespace bayes {
namespace {

constexpr int most_tested_states = 6;
/// Each function of a pair needs about this many rows for its sum to be normal.
constexpr double rows_per_product = 20;

/// By function and case.
using Residuals = std::vector<std::vector<double>>;

/// From -1 to 1, by weight; equal values share their middle rank.
std::vector<double> ranks_of(const Adjuster& adjuster, const std::vector<double>& values,
                             Context& context) {
  std::vector<std::pair<double, std::uint32_t>> order;
  double total = 0;
  for (std::uint32_t index = 0; index < values.size(); ++index) {
    order.emplace_back(values[index], index);
    total += adjuster.weight(index);
  }
  cancellable_sort(order, std::less(), context);
  std::vector<double> ranks(values.size());
  double below = 0;
  for (std::size_t first = 0, end = 0; first < order.size();) {
    double equal = 0;
    for (; end < order.size() && order[end].first == order[first].first; ++end)
      equal += adjuster.weight(order[end].second);
    for (; first < end; ++first) ranks[order[first].second] = (2 * below + equal) / total - 1;
    below += equal;
  }
  return ranks;
}

std::vector<double> less_means(Adjuster& adjuster, std::vector<double> values) {
  std::ranges::transform(values, adjuster.means(values, false), values.begin(), std::minus());
  return values;
}

Residuals residuals_of_number(Adjuster& adjuster, const RawColumn& column, int most,
                              Context& context) {
  const std::vector<double> numbers = adjuster.by_case(
      [&](std::size_t row) { return std::clamp(column.number_at(row), -1e100, 1e100); });
  const std::vector<double> ranks = ranks_of(adjuster, less_means(adjuster, numbers), context);
  Residuals residuals;
  for (int degree = 1; degree <= std::min(most, 3); ++degree) {
    std::vector<double> values(ranks.size());
    std::ranges::transform(ranks, values.begin(), [&](double rank) {
      return degree == 1   ? rank
             : degree == 2 ? 1.5 * rank * rank - 0.5
                           : rank * (2.5 * rank * rank - 1.5);
    });
    residuals.push_back(less_means(adjuster, std::move(values)));
  }
  return residuals;
}

Residuals residuals_of_category(Adjuster& adjuster, const RawColumn& column, int most) {
  std::vector<double> weights(distinct_values(column));
  for (std::size_t index = 0; index < adjuster.size(); ++index)
    weights[column.codes.at(adjuster.row(index))] += adjuster.weight(index);
  const Variable variable{
      .domain = std::vector<std::string>(weights.size()),
      .codec = {.type = column.info.type, .follows_values = !holds_codes(column.info)}};
  const std::vector<State> merged =
      merge_states(variable, weights, std::min(most + 1, most_tested_states));
  const std::vector<double> classes =
      adjuster.by_case([&](std::size_t row) { return merged[column.codes.at(row)]; });
  Residuals residuals = adjuster.chances(classes, std::ranges::max(merged) + 1);
  residuals.pop_back();
  for (std::size_t level = 0; level < residuals.size(); ++level) {
    for (std::size_t index = 0; index < classes.size(); ++index)
      residuals[level][index] =
          (classes[index] == static_cast<double>(level) ? 1 : 0) - residuals[level][index];
  }
  return residuals;
}

}  // namespace

TestResult test_residuals(const RawTable& table, int first, int second,
                          const std::vector<int>& given, Context& context) {
  for (const int column : {first, second}) require_values(table.columns[column]);
  // In the order of their names, so that the test is symmetric.
  if (table.columns[second].info.name < table.columns[first].info.name) std::swap(first, second);
  Adjuster adjuster(table, given, std::array{first, second}, std::nullopt, 0, context);
  adjuster.slice_numbers();
  const Reservation memory = context.reserve(
      static_cast<double>(adjuster.size() * (40 + 16 * most_tested_states)), "the residuals");
  std::vector<std::uint32_t> cases(adjuster.size());
  std::iota(cases.begin(), cases.end(), 0);
  double units = 0;
  for_each_unit(adjuster, cases, context, [&](auto /*unit*/, double copies) { units += copies; });
  const int most = static_cast<int>(
      std::clamp(std::sqrt(units / rows_per_product), 1.0, 1.0 * most_tested_states));
  const auto residuals_of = [&](const RawColumn& column) {
    return column.dense || judge_column(column, table, context).kind == VariableKind::binned
               ? residuals_of_number(adjuster, column, most, context)
               : residuals_of_category(adjuster, column, most);
  };
  Residuals left = residuals_of(table.columns[first]);
  Residuals right = residuals_of(table.columns[second]);
  double means = 0;
  for (Residuals* side : {&left, &right}) {
    for (std::vector<double>& residuals : *side)
      means = adjuster.remove_level_means(cases, residuals);
  }
  // The fitted means make the products seem to spread less than they do.
  const double freedom = table.entities.keys.empty() ? std::max(1 - means / units, 0.0) : 1;
  const auto size = std::ssize(left) * std::ssize(right);
  if (size == 0) return {};
  Eigen::VectorXd total = Eigen::VectorXd::Zero(size);
  Eigen::VectorXd own(size);
  Eigen::MatrixXd squares = Eigen::MatrixXd::Zero(size, size);
  for_each_unit(adjuster, cases, context, [&](std::span<const std::uint32_t> unit, double copies) {
    own.setZero();
    for (const std::uint32_t index : unit) {
      for (Eigen::Index product = 0; product < size; ++product)
        own[product] += adjuster.weight(index) * left[product / right.size()][index] *
                        right[product % right.size()][index];
    }
    total += own;
    squares.noalias() += own * own.transpose() / copies;
  });
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(squares);
  TestResult result;
  for (Eigen::Index axis = 0; axis < size; ++axis) {
    const double variance = axes.eigenvalues()[axis];
    if (!(variance > 1e-9 * axes.eigenvalues()[size - 1])) continue;
    result.statistic += freedom * std::pow(axes.eigenvectors().col(axis).dot(total), 2) / variance;
    ++result.degrees_of_freedom;
  }
  result.p_value = chi_squared_tail(result.statistic, result.degrees_of_freedom);
  return result;
}

}  // namespace bayes
