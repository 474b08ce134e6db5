#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace bayes {

/// The probability of a larger statistic; 1 without degrees of freedom.
double chi_squared_tail(double statistic, double degrees);

/// The statistics of two-way tables of counts, summed over the strata of a conditional test.
class StrataSums {
 public:
  struct Cell {
    std::size_t row;
    std::size_t column;
    double count;
  };

  explicit StrataSums(bool with_pearson) : with_pearson_(with_pearson) {}

  /// Begins a test. Cells past these many rows or columns are ignored.
  void start(int rows, int columns);
  /// All cells, with `row_length` from the start of one row to the next.
  void add_stratum(const double* counts, std::size_t row_length);
  /// The cells that occur.
  void add_stratum(std::span<const Cell> cells);

  double weight() const { return weight_; }
  /// Half of G squared.
  double log_ratio() const;
  double pearson() const;
  /// The degrees of freedom left when empty rows and columns do not count.
  double occupied_degrees() const { return occupied_degrees_; }

 private:
  /// `for_each_margin` visits at least the row and column sums that the cells touch.
  template <class Cells, class Margins>
  void add_cells(const Cells& for_each_cell, const Margins& for_each_margin);

  bool with_pearson_;
  /// All 0 between strata.
  std::vector<double> row_sums_;
  std::vector<double> column_sums_;
  double weight_ = 0;
  double log_ratio_ = 0;
  double pearson_ = 0;
  double occupied_degrees_ = 0;
};

}  // namespace bayes
