#include "repair/row_distances.hpp"

#include <algorithm>
#include <numeric>

#include <Eigen/Cholesky>

#include "regression/training/feature_choice.hpp"

namespace bayes {
namespace {

constexpr double usual_share = 0.7;
constexpr int concentration_steps = 4;
/// Added to each variance, in units of that over all rows. A column that is constant among the
/// usual rows would otherwise make any other value infinitely far.
constexpr float ridge = 0.2F;
constexpr std::size_t most_fitted_rows = 4000;
constexpr Eigen::Index most_reference_rows = 500;
constexpr Eigen::Index neighbours = 5;
/// Past this many columns, their correlations are not taken into account.
constexpr Eigen::Index most_correlated_columns = 200;
constexpr std::size_t rows_per_task = 256;
/// In standard deviations; keeps squares finite.
constexpr double farthest = 1e6;

/// Each column of a matrix is a row of the table.
class Standardiser {
 public:
  Standardiser(const RawTable& table, std::span<const int> columns,
               std::span<const std::uint32_t> rows, Context& context)
      : table_(table), columns_(columns) {
    const std::vector<double> weights(rows.size(), 1);
    std::vector<double> values(rows.size());
    for (const int column : columns) {
      std::ranges::transform(rows, values.begin(), [&](std::uint32_t row) {
        return table.columns[column].number_at(row);
      });
      scalings_.push_back(scaling_within(plausible_range(values, context), values, weights, context)
                              .value_or(Scaling{}));
    }
  }

  /// NULL becomes the mean.
  Eigen::MatrixXf operator()(std::span<const std::uint32_t> rows) const {
    Eigen::MatrixXf points(std::ssize(columns_), std::ssize(rows));
    for (Eigen::Index column = 0; column < points.rows(); ++column) {
      for (Eigen::Index place = 0; place < points.cols(); ++place) {
        const double value =
            scalings_[column].coded(table_.columns[columns_[column]].number_at(rows[place]));
        points(column, place) =
            std::isfinite(value) ? static_cast<float>(std::clamp(value, -farthest, farthest)) : 0;
      }
    }
    return points;
  }

 private:
  const RawTable& table_;
  std::span<const int> columns_;
  std::vector<Scaling> scalings_;
};

class UsualRows {
 public:
  UsualRows(const Eigen::MatrixXf& points, Context& context) {
    std::vector<Eigen::Index> usual(points.cols());
    for (int step = 0; step <= concentration_steps; ++step) {
      context.poll();
      if (step == 0) std::iota(usual.begin(), usual.end(), 0);
      measure(points(Eigen::all, usual));
      const Eigen::VectorXf sizes = whitened(points).colwise().squaredNorm();
      usual.resize(points.cols());
      std::iota(usual.begin(), usual.end(), 0);
      std::ranges::stable_sort(usual, {}, [&](Eigen::Index point) { return sizes[point]; });
      usual.resize(
          static_cast<std::size_t>(std::ceil(usual_share * static_cast<double>(usual.size()))));
    }
    std::ranges::sort(usual);
    usual.resize(std::min<std::size_t>(usual.size(), most_reference_rows));
    references_ = whitened(points(Eigen::all, usual));
  }

  Eigen::VectorXf distances(const Eigen::MatrixXf& points) const {
    const Eigen::MatrixXf own = whitened(points);
    Eigen::MatrixXf squares = (-2 * references_.transpose() * own).colwise() +
                              references_.colwise().squaredNorm().transpose();
    const Eigen::Index count = std::min(neighbours, squares.rows());
    Eigen::VectorXf found(points.cols());
    for (Eigen::Index point = 0; point < found.size(); ++point) {
      float* column = &squares(0, point);
      std::partial_sort(column, column + count, column + squares.rows());
      found[point] = (squares.col(point).head(count).array() + own.col(point).squaredNorm())
                         .max(0)
                         .sqrt()
                         .mean();
    }
    return found;
  }

 private:
  void measure(const Eigen::MatrixXf& points) {
    mean_ = points.rowwise().mean();
    const Eigen::MatrixXd centred =
        (points.colwise() - mean_).cast<double>() / std::sqrt(static_cast<double>(points.cols()));
    if (points.rows() > most_correlated_columns) {
      scales_ = (centred.rowwise().squaredNorm().array() + ridge).rsqrt().cast<float>();
      return;
    }
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(points.rows(), points.rows());
    whitening_ = (centred * centred.transpose() + ridge * identity)
                     .llt()
                     .matrixL()
                     .solve(identity)
                     .cast<float>();
  }

  Eigen::MatrixXf whitened(const Eigen::MatrixXf& points) const {
    if (whitening_.size() == 0) return scales_.asDiagonal() * (points.colwise() - mean_);
    return whitening_ * (points.colwise() - mean_);
  }

  Eigen::VectorXf mean_;
  Eigen::MatrixXf whitening_;
  Eigen::VectorXf scales_;
  Eigen::MatrixXf references_;
};

}  // namespace

std::vector<float> row_distances(const RawTable& table, std::span<const int> columns,
                                 const FoldedRows& folded, Context& context) {
  std::vector<float> distances(table.rows);
  if (columns.empty() || folded.all.size() < 2) return distances;
  const Reservation memory = context.reserve(
      static_cast<double>(32 * columns.size() * std::min(most_fitted_rows, folded.sampled.size()) +
                          context.threads() * rows_per_task *
                              (8 * most_reference_rows + 16 * columns.size())),
      "the distances between rows");
  const Standardiser standardised(table, columns, folded.sampled, context);
  const std::vector<std::size_t>& starts = folded.cases.fold_starts;
  for (std::size_t fold = 0; fold < folded.all.size(); ++fold) {
    std::vector<std::uint32_t> others;
    for (std::size_t place = 0; place < folded.sampled.size();
         place += folded.sampled.size() / most_fitted_rows + 1) {
      if (place < starts[fold] || place >= starts[fold + 1])
        others.push_back(folded.sampled[place]);
    }
    if (others.empty()) continue;
    const UsualRows usual(standardised(others), context);
    const std::span<const std::uint32_t> rows = folded.all[fold];
    context.parallel_for(
        (rows.size() + rows_per_task - 1) / rows_per_task, [&](std::size_t task, int) {
          const auto own = rows.subspan(
              task * rows_per_task, std::min(rows_per_task, rows.size() - task * rows_per_task));
          const Eigen::VectorXf found = usual.distances(standardised(own));
          for (Eigen::Index place = 0; place < found.size(); ++place)
            distances[own[place]] = found[place];
        });
  }
  return distances;
}

}  // namespace bayes
