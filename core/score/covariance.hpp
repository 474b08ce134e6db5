#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "data/dataset.hpp"

namespace bayes {

/// The maximum-likelihood moments of some variables.
struct Covariance {
  /// All zero.
  Covariance(int variables, Context& context);

  int size() const { return static_cast<int>(means.size()); }
  double& at(int row, int column) { return cells[row * means.size() + column]; }
  double at(int row, int column) const { return cells[row * means.size() + column]; }

  Reservation memory;
  /// The weight of the rows used.
  double weight = 0;
  std::vector<double> means;
  std::vector<double> cells;
};

/// Of the listed variables, numbered by their position in the list, on the rows where none of them
/// is NULL. Any thread.
Covariance covariance_of(const Dataset& data, std::span<const VariableId> variables,
                         Context& context);

/// Of all the variables.
Covariance covariance_of(const Dataset& data, Context& context);

/// Least squares on some given variables, by a Cholesky factor that skips those that the earlier
/// ones determine.
class LeastSquares {
 public:
  /// A variable's coordinates in an orthonormal basis of the given ones.
  using Projection = boost::container::small_vector<double, 8>;

  /// The covariance must outlive it.
  LeastSquares(const Covariance& covariance, std::span<const VariableId> given, Context& context);

  Projection project(VariableId variable) const;
  /// The covariance of two variables' residuals.
  double residual(VariableId first, const Projection& first_projection, VariableId second,
                  const Projection& second_projection) const;
  /// The variance of a variable's residual; 0 when that is only rounding.
  double residual(VariableId variable, const Projection& projection) const;
  /// One per given variable.
  std::vector<double> coefficients(Projection projection) const;
  /// A column of the inverse of the given variables' covariance.
  std::vector<double> inverse_column(std::size_t position) const;

 private:
  /// Forward substitution; `right_side(position)` is a covariance with one given variable.
  template <class RightSide>
  Projection solve_lower(const RightSide& right_side) const;

  const Covariance& covariance_;
  std::span<const VariableId> given_;
  /// The lower triangle by rows, with the diagonal inverted, or 0 for a skipped variable.
  boost::container::small_vector<double, 36> factor_;
  std::size_t factored_ = 0;
};

}  // namespace bayes
