#include "parameters/cells.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "parameters/compact/noisy_learning.hpp"

namespace bayes {
namespace {

double count_table_cells(const Table& table, std::span<const double> data, std::span<double> counts,
                         Context& context) {
  double log_likelihood = 0;
  for (std::size_t cell = 0; cell < data.size(); ++cell) {
    context.poll_every(cell);
    if (data[cell] == 0) continue;
    counts[cell] += data[cell];
    log_likelihood += data[cell] * std::log(table.probabilities[cell]);
  }
  return log_likelihood;
}

}  // namespace

double normalize_cpt_row(std::span<double> cpt_row) {
  const double total = std::accumulate(cpt_row.begin(), cpt_row.end(), 0.0);
  for (double& cell : cpt_row)
    cell = total > 0 ? cell / total : 1 / static_cast<double>(cpt_row.size());
  return total;
}

double total_variance(std::span<const double> cpt_row) {
  double sum = 0;
  for (const double chance : cpt_row) sum += chance * (1 - chance);
  return sum;
}

std::vector<double> cpt_row_sums(std::span<const double> cells, std::size_t states) {
  std::vector<double> sums;
  sums.reserve(cells.size() / states);
  for (auto cpt_row = cells.begin(); cpt_row != cells.end();
       cpt_row += static_cast<std::ptrdiff_t>(states)) {
    sums.push_back(std::accumulate(cpt_row, cpt_row + static_cast<std::ptrdiff_t>(states), 0.0));
  }
  return sums;
}

double count_cells(const Distribution& distribution, const FamilyShape& shape,
                   const FamilyData& data, std::span<double> counts, Context& context,
                   std::span<double> variances) {
  std::vector<double> unwanted;
  if (counts.empty()) counts = unwanted = cells_of(distribution);
  double log_likelihood = 0;
  dispatch(
      distribution,
      [&](const Table& table) {
        log_likelihood = count_table_cells(table, data.table, counts, context);
      },
      [&](const Noisy& noisy) {
        const Reservation memory =
            context.reserve(3.0 * sizeof(double) * counts.size(), "a noisy distribution");
        const ProposalModel model(noisy);
        data.for_each(shape, context, [&](ParentStates parents, State child, double weight) {
          log_likelihood += weight * model.add_proposals(parents, child, weight, counts, variances);
        });
      },
      [&](const DiscreteKind auto& kind) {
        const std::vector<double> cells = cells_of(distribution);
        std::vector<double> cpt_row(shape.states);
        data.for_each(shape, context, [&](ParentStates parents, State child, double weight) {
          if (const auto stored = kind.stored_cpt_row(shape, parents)) {
            const std::size_t cell = *stored * shape.states + child;
            counts[cell] += weight;
            log_likelihood += weight * std::log(cells[cell]);
          } else {
            kind.write_cpt_row(shape, parents, cpt_row);
            log_likelihood += weight * std::log(cpt_row[child]);
          }
        });
      });
  return log_likelihood;
}

}  // namespace bayes
