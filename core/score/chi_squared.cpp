#include "score/chi_squared.hpp"

#include <array>
#include <cmath>
#include <utility>

#include <boost/math/special_functions/gamma.hpp>

namespace bayes {
namespace {

/// n ln n, looked up for the small whole numbers that fill most cells.
class CountTerms {
 public:
  static const CountTerms& instance() {
    static const CountTerms terms;
    return terms;
  }

  double operator()(double count) const {
    if (count < size) {
      const int whole = static_cast<int>(count);
      if (whole == count) return terms_[whole];
    }
    return count * std::log(count);
  }

 private:
  static constexpr int size = 2048;

  CountTerms() {
    for (int count = 1; count < size; ++count) terms_[count] = count * std::log(count);
  }

  std::array<double, size> terms_{};
};

/// Sums one margin of a stratum, clearing it for the next.
struct MarginSum {
  void take(double& count, const CountTerms& term) {
    occupied += count > 0 ? 1 : 0;
    total += count;
    terms += term(std::exchange(count, 0));
  }

  int occupied = 0;
  double total = 0;
  double terms = 0;
};

}  // namespace

double chi_squared_tail(double statistic, double degrees) {
  if (degrees <= 0 || statistic <= 0 || std::isinf(degrees)) return 1;
  // Laurent and Massart's bounds: past them the tail rounds to 1 or to 0.
  if (statistic <= degrees - 2 * std::sqrt(40 * degrees)) return 1;
  if (statistic >= degrees + 2 * std::sqrt(750 * degrees) + 1500) return 0;
  if (degrees > 1e9) {
    // Wilson and Hilferty's form is exact to ten digits here, where the series take long.
    const double variance = 2 / (9 * degrees);
    const double deviation = std::cbrt(statistic / degrees) - 1 + variance;
    return std::erfc(deviation / std::sqrt(2 * variance)) / 2;
  }
  namespace policies = boost::math::policies;
  using Policy = policies::policy<policies::promote_double<false>,
                                  policies::overflow_error<policies::ignore_error>>;
  return boost::math::gamma_q(degrees / 2, statistic / 2, Policy());
}

void StrataSums::start(int rows, int columns) {
  row_sums_.resize(rows);
  column_sums_.resize(columns);
  weight_ = log_ratio_ = pearson_ = occupied_degrees_ = 0;
}

void StrataSums::add_stratum(const double* counts, std::size_t row_length) {
  const auto for_each_cell = [&](const auto& visit) {
    for (std::size_t row = 0; row < row_sums_.size(); ++row) {
      for (std::size_t column = 0; column < column_sums_.size(); ++column) {
        visit(row, column, counts[row * row_length + column]);
      }
    }
  };
  add_cells(for_each_cell, [&](const auto& visit_row, const auto& visit_column) {
    for (double& sum : row_sums_) visit_row(sum);
    for (double& sum : column_sums_) visit_column(sum);
  });
}

void StrataSums::add_stratum(std::span<const Cell> cells) {
  const auto for_each_cell = [&](const auto& visit) {
    for (const Cell& cell : cells) {
      if (cell.row < row_sums_.size() && cell.column < column_sums_.size()) {
        visit(cell.row, cell.column, cell.count);
      }
    }
  };
  add_cells(for_each_cell, [&](const auto& visit_row, const auto& visit_column) {
    for_each_cell([&](std::size_t row, std::size_t column, double /*count*/) {
      visit_row(row_sums_[row]);
      visit_column(column_sums_[column]);
    });
  });
}

template <class Cells, class Margins>
void StrataSums::add_cells(const Cells& for_each_cell, const Margins& for_each_margin) {
  const CountTerms& term = CountTerms::instance();
  double cell_terms = 0;
  for_each_cell([&](std::size_t row, std::size_t column, double count) {
    row_sums_[row] += count;
    column_sums_[column] += count;
    cell_terms += term(count);
  });
  double squares = 0;
  if (with_pearson_) {
    for_each_cell([&](std::size_t row, std::size_t column, double count) {
      if (count > 0) squares += count / row_sums_[row] * (count / column_sums_[column]);
    });
  }
  MarginSum rows;
  MarginSum columns;
  for_each_margin([&](double& sum) { rows.take(sum, term); },
                  [&](double& sum) { columns.take(sum, term); });
  weight_ += rows.total;
  if (rows.occupied < 2 || columns.occupied < 2) return;
  occupied_degrees_ += (rows.occupied - 1.0) * (columns.occupied - 1.0);
  log_ratio_ += (cell_terms - rows.terms) + (term(rows.total) - columns.terms);
  pearson_ += rows.total * (squares - 1);
}

// Both are differences of sums of the order of the weight, so less than this is rounding.
double StrataSums::log_ratio() const {
  return log_ratio_ > 1e-14 * weight_ ? log_ratio_ : 0;
}

double StrataSums::pearson() const {
  return pearson_ > 1e-14 * weight_ ? pearson_ : 0;
}

}  // namespace bayes
