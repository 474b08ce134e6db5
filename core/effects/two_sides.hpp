#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "data/dataset.hpp"

namespace bayes {

/// Coded rows without NULLs, of which the first come from before a change and the rest from after
/// it.
struct TwoSides {
  std::vector<Variable> variables{};
  /// Each one's position in the raw table.
  std::vector<int> columns{};
  Dataset data;
  std::size_t first_after;

  /// The weighted sums of one quantity.
  struct Moments {
    double weight = 0;
    double sum = 0;
    double squares = 0;

    double mean() const { return sum / weight; }
    Moments& operator+=(const Moments& other) {
      weight += other.weight;
      sum += other.sum;
      squares += other.squares;
      return *this;
    }
  };
  using Pair = std::array<Moments, 2>;

  /// For each combination of the variables' states. `values` has one per row, and NaN is passed
  /// over.
  std::vector<Pair> total(std::span<const VariableId> ids, std::span<const double> values,
                          Context& context) const;
  /// Adds to each row's value the cell that it lies in, times `factor`.
  void add_cells(std::span<const VariableId> ids, const std::array<std::vector<double>, 2>& cells,
                 double factor, std::span<double> values, Context& context) const;
};

}  // namespace bayes
