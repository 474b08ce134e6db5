#include "support/linear_network.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace bayes::testing {

LinearNetwork::LinearNetwork(Dag dag, Random& random)
    : dag_(std::move(dag)), loadings_(dag_.size(), std::vector<double>(dag_.size())) {
  for (const VariableId child : dag_.topological_order()) {
    loadings_[child][child] = 1;
    for (const VariableId parent : dag_.parents(child)) {
      const double size = 0.4 + 0.6 * random.uniform();
      const double weight = random.below(2) == 0 ? size : -size;
      for (VariableId source = 0; source < dag_.size(); ++source) {
        loadings_[child][source] += weight * loadings_[parent][source];
      }
    }
  }
}

Covariance LinearNetwork::covariance(double weight, Context& context) const {
  Covariance result(dag_.size(), context);
  result.weight = weight;
  for (VariableId row = 0; row < dag_.size(); ++row) {
    for (VariableId column = 0; column < dag_.size(); ++column) {
      result.at(row, column) = std::inner_product(loadings_[row].begin(), loadings_[row].end(),
                                                  loadings_[column].begin(), 0.0);
    }
  }
  return result;
}

Dataset LinearNetwork::sample(std::size_t rows, double null_share, Random& random) const {
  Dataset table{.rows = rows,
                .columns = std::vector(dag_.size(), Column(Column::continuous, rows)),
                .weights = std::vector(rows, 1.0)};
  std::vector<double> noise(dag_.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (double& draw : noise) {
      draw = std::sqrt(-2 * std::log(1 - random.uniform()));
      draw *= std::cos(2 * std::numbers::pi * random.uniform());
    }
    for (VariableId id = 0; id < dag_.size(); ++id) {
      const double value =
          std::inner_product(noise.begin(), noise.end(), loadings_[id].begin(), 0.0);
      table.columns[id].numbers()[row] = random.uniform() < null_share ? NAN : value;
    }
  }
  return table;
}

}  // namespace bayes::testing
