#pragma once

#include <cstddef>
#include <vector>

#include "data/counting/counting.hpp"

// A test of conditional independence for strata that are many and thin, where G squared spreads its
// power over too many degrees of freedom and no longer holds its level.
//
// In a stratum of n rows, with shares p and q for one row and one column of its table, a cell's
// count has under independence the mean n p q and the variance
//
//     V = n^2 / (n - 1)  p (1 - p) q (1 - q)
//
// Deviations D from the means are judged in three ways: each cell's, summed over the strata (Mantel
// and Haenszel, 1959); those of a linear trend, summed likewise (Mantel, 1963); and each cell's in
// a single stratum, which finds a dependence that changes its sign. The least p-value is corrected
// by Bonferroni's rule, so the test errs on the side of independence.

namespace bayes {

/// The chance of a deviation as large, on either side, in a sum of steps of at most `step`. It is
/// the normal tail where the variance is large, and that of a Poisson count where it is not.
double deviation_tail(double deviation, double variance, double step = 1);

class StratifiedAssociation {
 public:
  static constexpr int most_states = 8;

  /// Begins a test of at most `most_states` rows and columns. Cells past these many rows or columns
  /// are ignored. `design_effect` is the weight of one piece of evidence.
  void start(int rows, int columns, double design_effect);
  /// All cells, with `row_length` from the start of one row to the next.
  void add_stratum(const double* counts, std::size_t row_length) {
    (this->*add_)(counts, row_length);
  }

  struct Result {
    /// It may be 1 where it is over 0.01.
    double p_value = 1;
    /// The square of a correlation, roughly: the strongest D^2 / V for each piece of evidence.
    double strength = 0;
  };
  Result finish() const;

 private:
  struct Sum {
    double deviation = 0;
    double variance = 0;
  };

  /// Of two rows or columns, the second only mirrors the first.
  static constexpr int distinct(int count) { return count == 2 ? 1 : count; }
  /// A wide network has millions of small strata, so their loops are unrolled. 0 is any size.
  template <int Rows, int Columns>
  void add_sized(const double* counts, std::size_t row_length);

  int rows_ = 0;
  int columns_ = 0;
  double effect_ = 1;
  void (StratifiedAssociation::*add_)(const double*, std::size_t) = nullptr;
  std::vector<Sum> cells_;
  Sum trend_;
  double evidence_ = 0;
  double strata_ = 0;
  Result strongest_in_a_stratum_;
};

/// Per candidate, false if its `StratifiedAssociation` with the target cannot have a p-value below
/// `level`. It passes along the lines once for all candidates, and leaves about one in a hundred of
/// the independent ones to be tested.
std::vector<bool> may_be_associated(const TablesAbreast& tables, double design_effect,
                                    double level);

}  // namespace bayes
