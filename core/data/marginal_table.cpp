#include "data/marginal_table.hpp"

#include <algorithm>
#include <numeric>

#include "data/row_selection.hpp"

namespace bayes {

std::vector<double> code_weights(const Column& column, std::span<const double> weights) {
  const std::size_t size = column.states() + 1;
  std::vector<double> totals(size);
  column.visit([&](auto codes) {
    if (!weights.empty()) {
      for (std::size_t row = 0; row < codes.size(); ++row) totals[codes[row]] += weights[row];
      return;
    }
    // Four tallies, so that a run of one code does not wait on its own count.
    std::vector<std::uint32_t> tallies(4 * size);
    for (std::size_t row = 0; row < codes.size(); ++row) ++tallies[codes[row] * 4 + row % 4];
    for (std::size_t cell = 0; cell < tallies.size(); ++cell) totals[cell / 4] += tallies[cell];
  });
  return totals;
}

RawTable marginal_table(std::span<const RawColumn> columns,
                        std::span<const std::vector<double>> weights, Context& context) {
  // With every column sorted on its own, a row ends wherever some column's value changes.
  std::vector<std::vector<double>> cumulative(weights.begin(), weights.end());
  std::vector<double> ends;
  for (std::vector<double>& sums : cumulative) {
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    // Fractional weights sum to slightly different totals.
    std::ranges::replace(sums, double{sums.back()}, double{cumulative.front().back()});
    ends.insert(ends.end(), sums.begin(), sums.end());
  }
  std::erase_if(ends, [&](double end) { return end <= 0 || end > cumulative.front().back(); });
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());

  RawTable table{.rows = ends.size(), .weights = ends};
  std::adjacent_difference(ends.begin(), ends.end(), table.weights.begin());
  for (std::size_t position = 0; position < columns.size(); ++position) {
    context.poll();
    RawColumn& column =
        table.columns.emplace_back(blank_like(columns[position], table.rows, context));
    State code = 0;
    for (std::size_t row = 0; row < table.rows; ++row) {
      while (cumulative[position][code] < ends[row]) ++code;
      column.codes.set(row, code);
    }
  }
  return table;
}

}  // namespace bayes
