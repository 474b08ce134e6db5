#include "score/regret.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace bayes {
namespace {

/// The sum for two states, and Kontkanen and Myllymäki's recurrence for each further one.
double exact_regret(int rows, int cells) {
  double two_states = 1;
  double term = 1;
  for (int drawn = 0; drawn < rows && term > 1e-18; ++drawn) {
    term *= static_cast<double>(rows - drawn) / rows;
    two_states += term;
  }
  double fewer = 1;
  double sum = two_states;
  for (int states = 2; states < cells; ++states) {
    fewer = std::exchange(sum, sum + fewer * rows / (states - 1));
  }
  return std::log(sum);
}

/// Szpankowski's expansion, for many rows per cell.
double regret_of_few_cells(double rows, double cells) {
  const double half = cells / 2;
  const double ratio = cells * std::exp(log_gamma(half) - log_gamma(half - 0.5)) / 3;
  return (half - 0.5) * std::log(rows / 2) + std::log(std::numbers::pi) / 2 - log_gamma(half) +
         ratio * std::sqrt(2 / rows) +
         ((3 + cells * (cells - 2) * (2 * cells + 1)) / 36 - ratio * ratio) / rows;
}

/// Szpankowski and Weinberger's, for cells in proportion to the rows.
double regret_of_many_cells(double rows, double cells) {
  const double ratio = cells / rows;
  const double excess = 2 / ratio / (1 + std::sqrt(1 + 4 / ratio));
  return rows * (std::log(ratio) + (ratio + 2) * std::log1p(excess) - 1 / (1 + excess)) -
         std::log(1 + excess + 2 / ratio) / 2;
}

}  // namespace

double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

double multinomial_regret(double rows, double cells) {
  if (cells <= 1) return 0;
  if (rows <= 1) return rows * std::log(cells);
  if (rows <= 1000 && cells <= 100) {
    return exact_regret(static_cast<int>(std::lround(rows)), static_cast<int>(cells));
  }
  const double many = regret_of_many_cells(rows, cells);
  return cells < rows ? std::min(many, regret_of_few_cells(rows, cells)) : many;
}

}  // namespace bayes
