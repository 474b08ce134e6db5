#include "score/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Eigen/Core>

namespace bayes {
namespace {

/// A panel is a block of the data of this size. The product of two takes well under a millisecond.
constexpr Eigen::Index panel_columns = 56;
constexpr Eigen::Index panel_rows = 256;

/// Each row's weight, or 0 when it has a NULL among the variables.
std::vector<double> complete_row_weights(const Dataset& data, std::span<const VariableId> variables,
                                         Context& context) {
  std::vector<double> weights = data.weights;
  weights.resize(data.rows, 1);
  for (const VariableId id : variables) {
    context.poll();
    for (std::size_t row = 0; row < weights.size(); ++row) {
      if (std::isnan(data.columns[id].numbers()[row])) weights[row] = 0;
    }
  }
  return weights;
}

/// Multiplies panels of centred values, each row scaled by the root of its share of the weight.
class PanelProducts {
 public:
  PanelProducts(const Dataset& data, std::span<const VariableId> variables,
                std::span<const double> roots, Covariance& result)
      : data_(data), variables_(variables), roots_(roots), result_(result) {}

  /// Fills the block of the result whose first row and column these are, and its mirror image.
  void fill_block(Eigen::Index first_row, Eigen::Index first_column, Context& context) const {
    Eigen::MatrixXd block = Eigen::MatrixXd::Zero(width(first_row), width(first_column));
    for (Eigen::Index start = 0; start < std::ssize(roots_); start += panel_rows) {
      context.poll();
      block.noalias() += panel(start, first_row).transpose() * panel(start, first_column);
    }
    for (int row = 0; row < block.rows(); ++row) {
      for (int column = 0; column < block.cols(); ++column) {
        const auto first = static_cast<int>(first_row + row);
        const auto second = static_cast<int>(first_column + column);
        result_.at(first, second) = result_.at(second, first) = block(row, column);
      }
    }
  }

 private:
  Eigen::Index width(Eigen::Index first) const {
    return std::min(panel_columns, std::ssize(variables_) - first);
  }

  Eigen::MatrixXd panel(Eigen::Index start, Eigen::Index first) const {
    Eigen::MatrixXd values(std::min(panel_rows, std::ssize(roots_) - start), width(first));
    for (Eigen::Index column = 0; column < values.cols(); ++column) {
      const double* source = &data_.columns[variables_[first + column]].numbers()[start];
      const double mean = result_.means[first + column];
      for (Eigen::Index row = 0; row < values.rows(); ++row) {
        const double root = roots_[start + row];
        values(row, column) = root > 0 ? root * (source[row] - mean) : 0;
      }
    }
    return values;
  }

  const Dataset& data_;
  std::span<const VariableId> variables_;
  std::span<const double> roots_;
  Covariance& result_;
};

}  // namespace

Covariance::Covariance(int variables, Context& context)
    : memory(context.reserve(8.0 * variables * variables, "a covariance matrix")),
      means(variables) {
  cells.reserve(means.size() * means.size());
  for (int row = 0; row < variables; ++row) {
    context.poll();
    cells.resize(cells.size() + means.size());
  }
}

Covariance covariance_of(const Dataset& data, std::span<const VariableId> variables,
                         Context& context) {
  Covariance result(static_cast<int>(variables.size()), context);
  const Reservation memory = context.reserve(8.0 * data.rows, "the weights of rows");
  std::vector<double> shares = complete_row_weights(data, variables, context);
  result.weight = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (result.weight == 0) return result;
  for (double& share : shares) share /= result.weight;
  for (std::size_t position = 0; position < variables.size(); ++position) {
    context.poll();
    const std::span<const double> values = data.columns[variables[position]].numbers();
    double mean = 0;
    for (std::size_t row = 0; row < shares.size(); ++row) {
      if (shares[row] > 0) mean += shares[row] * values[row];
    }
    result.means[position] = mean;
  }
  for (double& share : shares) share = std::sqrt(share);
  const PanelProducts products(data, variables, shares, result);
  const std::size_t panels = (variables.size() + panel_columns - 1) / panel_columns;
  context.parallel_for(panels * panels, [&](std::size_t index, int /*worker*/) {
    const auto row = static_cast<Eigen::Index>(index / panels);
    const auto column = static_cast<Eigen::Index>(index % panels);
    if (column >= row) products.fill_block(row * panel_columns, column * panel_columns, context);
  });
  return result;
}

Covariance covariance_of(const Dataset& data, Context& context) {
  std::vector<VariableId> all(data.size());
  std::iota(all.begin(), all.end(), 0);
  return covariance_of(data, all, context);
}

LeastSquares::LeastSquares(const Covariance& covariance, std::span<const VariableId> given,
                           Context& context)
    : covariance_(covariance), given_(given) {
  for (; factored_ < given.size(); ++factored_) {
    context.poll();
    const Projection row = project(given[factored_]);
    const double variance = residual(given[factored_], row);
    factor_.insert(factor_.end(), row.begin(), row.end());
    factor_.push_back(variance > 0 ? 1 / std::sqrt(variance) : 0);
  }
}

template <class RightSide>
LeastSquares::Projection LeastSquares::solve_lower(const RightSide& right_side) const {
  Projection solved;
  const double* entry = factor_.data();
  for (std::size_t position = 0; position < factored_; ++position) {
    double rest = right_side(position);
    for (const double earlier : solved) rest -= *entry++ * earlier;
    solved.push_back(rest * *entry++);
  }
  return solved;
}

LeastSquares::Projection LeastSquares::project(VariableId variable) const {
  return solve_lower(
      [&](std::size_t position) { return covariance_.at(given_[position], variable); });
}

std::vector<double> LeastSquares::inverse_column(std::size_t position) const {
  return coefficients(solve_lower([&](std::size_t row) { return row == position ? 1.0 : 0.0; }));
}

double LeastSquares::residual(VariableId first, const Projection& first_projection,
                              VariableId second, const Projection& second_projection) const {
  return covariance_.at(first, second) - std::inner_product(first_projection.begin(),
                                                            first_projection.end(),
                                                            second_projection.begin(), 0.0);
}

double LeastSquares::residual(VariableId variable, const Projection& projection) const {
  const double variance = residual(variable, projection, variable, projection);
  // Values lie within -1 and 1, so the second term is the rounding of a constant's mean.
  return variance > 1e-12 * covariance_.at(variable, variable) + 1e-26 ? variance : 0;
}

std::vector<double> LeastSquares::coefficients(Projection projection) const {
  std::vector<double> solved(factored_);
  for (std::size_t row = factored_; row-- > 0;) {
    const double* entries = &factor_[row * (row + 1) / 2];
    solved[row] = projection[row] * entries[row];
    for (std::size_t column = 0; column < row; ++column) {
      projection[column] -= entries[column] * solved[row];
    }
  }
  return solved;
}

}  // namespace bayes
