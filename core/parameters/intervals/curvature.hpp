#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "parameters/estimate.hpp"
#include "parameters/training_rows.hpp"

namespace bayes {

/// The most coupled parameters for which the Gaussian approximation is computed.
inline constexpr std::size_t max_coupled_parameters = 2000;

/// The Gaussian approximation of the posterior of the logits around its mode (Laplace's method).
/// Its precision H is the objective's negative Hessian. By the delta method, a cell's variance is
/// x' H^-1 x, where x is the cell's derivative by the logits.
class Curvature {
 public:
  /// Finds the parameters that NULLs or noisy nodes couple; all other CPT rows are independent.
  Curvature(TrainingRows& rows, NetworkEstimate& estimate, const FitPoint& mode);

  std::size_t coupled_parameters() const { return cells_.size(); }

  /// Differentiates the gradient, at one pass over the incomplete rows per coupled parameter. False
  /// when the objective does not fall in every direction, so that there is no approximation.
  bool measure();

  /// The posterior variance of each coupled CPT row's cells, and 0 for the others.
  std::vector<double> variances() const;
  /// The logarithm of the integral of exp(objective - its maximum) over the logits.
  double log_volume() const;

 private:
  bool is_coupled(VariableId node) const;
  double weight_of(std::size_t cell) const;
  void add_free_cells(std::size_t cpt_row, std::size_t states);
  double& entry(std::size_t matrix_row, std::size_t column) {
    return matrix_[matrix_row * cells_.size() + column];
  }
  bool factorize();
  /// x' H^-1 x, for an x that is 0 before position `first`.
  double inverse_form(std::vector<double>& vector, std::size_t first) const;

  TrainingRows& rows_;
  NetworkEstimate& estimate_;
  const FitPoint& mode_;
  /// Ascending. A CPT row's likeliest cell is left out: its logit is the reference.
  std::vector<std::size_t> cells_;
  /// The negative Hessian, and then its Cholesky factor, in the lower triangle.
  std::vector<double> matrix_;
  Reservation memory_;
};

}  // namespace bayes
