#pragma once

#include <cstddef>
#include <vector>

#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "score/covariance.hpp"

namespace bayes {

/// EM for linear Gaussian networks on rows with NULLs. The data must outlive it.
class GaussianEm {
 public:
  GaussianEm(const Dataset& data, Context& context);

  /// Fits `dag`, starting from the previous fit, and returns the moments that the complete rows
  /// are expected to have.
  Covariance fit(const Dag& dag);

 private:
  /// The inverse covariance of the best network on `dag` for the current moments.
  Covariance precision_on(const Dag& dag) const;
  /// Fills the NULLs of one row with their means, and adds their covariance to `uncertainty`.
  void complete_row(std::size_t row, const Covariance& precision, Covariance& uncertainty);
  /// Returns the largest change of a covariance, in units of correlation.
  double iterate(const Dag& dag);

  const Dataset& data_;
  Context& context_;
  Dataset filled_;
  std::vector<VariableId> ids_;
  Covariance moments_;
};

}  // namespace bayes
