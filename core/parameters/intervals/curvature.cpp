#include "parameters/intervals/curvature.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "parameters/missing/iteration.hpp"

namespace bayes {
namespace {

/// The step of the forward differences that give the Hessian.
constexpr double logit_step = 1e-5;
/// A cell with fewer counts and pseudo-counts lies on the boundary, and stays there.
constexpr double least_weight = 1e-9;

}  // namespace

Curvature::Curvature(TrainingRows& rows, NetworkEstimate& estimate, const FitPoint& mode)
    : rows_(rows), estimate_(estimate), mode_(mode) {
  for (VariableId node = 0; node < estimate.size(); ++node) {
    if (!is_coupled(node)) continue;
    const std::size_t states = estimate.states(node);
    for (std::size_t cpt_row = estimate.offset(node); cpt_row < estimate.offset(node + 1);
         cpt_row += states) {
      if (cells_.size() > max_coupled_parameters) return;
      add_free_cells(cpt_row, states);
    }
  }
}

bool Curvature::is_coupled(VariableId node) const {
  return rows_.has_nulls(node) ||
         std::holds_alternative<Noisy>(estimate_.family(node).distribution);
}

double Curvature::weight_of(std::size_t cell) const {
  return mode_.counts[cell] + estimate_.background()[cell];
}

void Curvature::add_free_cells(std::size_t cpt_row, std::size_t states) {
  const std::span cells(&mode_.parameters[cpt_row], states);
  const std::size_t reference = cpt_row + (std::ranges::max_element(cells) - cells.begin());
  for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
    if (cell != reference && weight_of(cell) > least_weight) cells_.push_back(cell);
  }
}

bool Curvature::measure() {
  const std::size_t size = cells_.size();
  memory_ = rows_.context().reserve(static_cast<double>(size * size * sizeof(double)),
                                    "the Gaussian approximation");
  matrix_.assign(size * size, 0);
  const std::vector<double> base =
      gradient_at(estimate_, rows_.evaluate(estimate_, mode_.parameters));
  for (std::size_t moved = 0; moved < size; ++moved) {
    rows_.context().progress("Gaussian approximation",
                             static_cast<double>(moved) / static_cast<double>(size));
    std::vector<double> parameters = mode_.parameters;
    parameters[cells_[moved]] *= std::exp(logit_step);
    const std::vector<double> gradient = gradient_at(
        estimate_, rows_.evaluate(estimate_, estimate_.normalized(std::move(parameters))));
    for (std::size_t other = 0; other < size; ++other) {
      const double slope = (base[cells_[other]] - gradient[cells_[other]]) / logit_step;
      entry(std::max(moved, other), std::min(moved, other)) += moved == other ? slope : slope / 2;
    }
  }
  return factorize();
}

// Cholesky's factorisation is written out, since a library's routine could not be cancelled.
bool Curvature::factorize() {
  for (std::size_t matrix_row = 0; matrix_row < cells_.size(); ++matrix_row) {
    rows_.context().poll();
    const double* own = &entry(matrix_row, 0);
    for (std::size_t column = 0; column <= matrix_row; ++column) {
      const double rest =
          own[column] - std::transform_reduce(own, own + column, &entry(column, 0), 0.0);
      if (column == matrix_row && !(rest > 0)) return false;
      entry(matrix_row, column) =
          column == matrix_row ? std::sqrt(rest) : rest / entry(column, column);
    }
  }
  return true;
}

double Curvature::inverse_form(std::vector<double>& vector, std::size_t first) const {
  rows_.context().poll();
  double form = 0;
  for (std::size_t matrix_row = first; matrix_row < vector.size(); ++matrix_row) {
    const double* factor = &matrix_[matrix_row * vector.size()];
    vector[matrix_row] -=
        std::transform_reduce(factor + first, factor + matrix_row, &vector[first], 0.0);
    vector[matrix_row] /= factor[matrix_row];
    form += vector[matrix_row] * vector[matrix_row];
  }
  return form;
}

std::vector<double> Curvature::variances() const {
  const std::vector<double>& chances = mode_.parameters;
  std::vector<double> variances(chances.size());
  std::vector<double> slopes;
  std::size_t last = 0;
  estimate_.for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
    const std::size_t first = last;
    while (last < cells_.size() && cells_[last] < cpt_row + states) ++last;
    for (std::size_t cell = cpt_row; first < last && cell < cpt_row + states; ++cell) {
      slopes.assign(cells_.size(), 0);
      for (std::size_t free = first; free < last; ++free) {
        slopes[free] = chances[cell] * ((cells_[free] == cell ? 1 : 0) - chances[cells_[free]]);
      }
      variances[cell] = inverse_form(slopes, first);
    }
  });
  return variances;
}

double Curvature::log_volume() const {
  const double log_two_pi = std::log(2 * std::numbers::pi);
  double volume = 0;
  for (std::size_t matrix_row = 0; matrix_row < cells_.size(); ++matrix_row) {
    volume += log_two_pi / 2 - std::log(matrix_[matrix_row * cells_.size() + matrix_row]);
  }
  for (VariableId node = 0; node < estimate_.size(); ++node) {
    if (is_coupled(node)) continue;
    // An independent CPT row's determinant is the product of its weights over their sum.
    const std::size_t states = estimate_.states(node);
    for (std::size_t cpt_row = estimate_.offset(node); cpt_row < estimate_.offset(node + 1);
         cpt_row += states) {
      rows_.context().poll();
      double total = 0;
      for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
        total += weight_of(cell);
        volume += (log_two_pi - std::log(weight_of(cell))) / 2;
      }
      volume -= (log_two_pi - std::log(total)) / 2;
    }
  }
  return volume;
}

}  // namespace bayes
