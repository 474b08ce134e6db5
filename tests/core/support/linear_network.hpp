#pragma once

#include <vector>

#include "base/random.hpp"
#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "score/covariance.hpp"

namespace bayes::testing {

/// Each variable is a weighted sum of its parents plus standard normal noise.
class LinearNetwork {
 public:
  /// Weights have either sign, and a size between 0.4 and 1.
  LinearNetwork(Dag dag, Random& random);

  /// The true moments, as if from `weight` rows.
  Covariance covariance(double weight, Context& context) const;
  /// With about `null_share` of the cells hidden at random.
  Dataset sample(std::size_t rows, double null_share, Random& random) const;

 private:
  Dag dag_;
  /// Per variable, the weight of each variable's noise in it.
  std::vector<std::vector<double>> loadings_;
};

}  // namespace bayes::testing
