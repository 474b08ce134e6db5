#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bayes {

/// The most rows that `histogram` asks about at a time.
inline constexpr std::size_t histogram_stretch = 2048;

/// Neighbouring rows often fall in one cell, and each addition would wait for the last; so they go
/// to different copies of a small table.
template <std::size_t Copies, class CellsOf, class WeightOf>
std::vector<double> histogram_in_copies(std::size_t rows, std::size_t cells, CellsOf& cells_of,
                                        WeightOf weight_of) {
  std::vector<decltype(weight_of(0))> sums(cells * Copies);
  for (std::size_t first = 0; first < rows; first += histogram_stretch) {
    const std::size_t count = std::min(histogram_stretch, rows - first);
    const auto* cell = cells_of(first, count);
    std::size_t row = 0;
    for (; row + 4 <= count; row += 4) {
      sums[cell[row] * Copies] += weight_of(first + row);
      sums[cell[row + 1] * Copies + 1 % Copies] += weight_of(first + row + 1);
      sums[cell[row + 2] * Copies + 2 % Copies] += weight_of(first + row + 2);
      sums[cell[row + 3] * Copies + 3 % Copies] += weight_of(first + row + 3);
    }
    for (; row < count; ++row) sums[cell[row] * Copies] += weight_of(first + row);
  }
  std::vector<double> totals(cells);
  for (std::size_t index = 0; index < sums.size(); ++index) totals[index / Copies] += sums[index];
  return totals;
}

/// The weight in each of `cells` cells. `cells_of(first, count)` points at the cells of so many
/// rows from the `first` on, and `weight_of(row)` gives a row's weight.
template <class CellsOf, std::invocable<std::size_t> WeightOf>
std::vector<double> histogram(std::size_t rows, std::size_t cells, CellsOf cells_of,
                              WeightOf weight_of) {
  constexpr std::size_t most_copied_cells = 1024;
  return cells - 1 <= std::min(most_copied_cells, rows / 32)
             ? histogram_in_copies<4>(rows, cells, cells_of, weight_of)
             : histogram_in_copies<1>(rows, cells, cells_of, weight_of);
}

/// `weights` has one per row, or none when all are 1.
template <class CellsOf>
std::vector<double> histogram(std::size_t rows, std::size_t cells, CellsOf cells_of,
                              std::span<const double> weights) {
  if (weights.empty())
    return histogram(rows, cells, cells_of, [](std::size_t /*row*/) { return std::uint32_t{1}; });
  return histogram(rows, cells, cells_of, [weights](std::size_t row) { return weights[row]; });
}

/// For rows whose cells are all at hand.
template <class Cell, class Weights>
std::vector<double> histogram(std::span<Cell> row_cells, std::size_t cells, Weights weights) {
  const auto cells_of = [&](std::size_t first, std::size_t /*count*/) { return &row_cells[first]; };
  return histogram(row_cells.size(), cells, cells_of, weights);
}

}  // namespace bayes
