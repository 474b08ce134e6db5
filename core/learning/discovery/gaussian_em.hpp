#pragma once

#include <cstddef>
#include <vector>

#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "score/covariance.hpp"

// EM for a linear Gaussian network (Dempster, Laird and Rubin, 1977). Its sufficient statistics are
// the means m and the covariance S. The M step regresses each node on its parents in S, which gives
// the network's precision matrix
//
//     K = sum over nodes of  l l' / (the node's residual variance)
//
// where l holds the node's coefficients, and -1 for the node itself. In the E step, the missing
// values u of a row, given its observed values o, have
//
//     mean = m(u) - K(u, u)^-1 K(u, o) (x(o) - m(o)),    covariance = K(u, u)^-1
//
// The next S is the covariance of the rows filled with those means, plus the weighted mean of those
// covariances. The first S is diagonal.

namespace bayes {

/// The data must outlive it.
class GaussianEm {
 public:
  GaussianEm(const Dataset& data, Context& context);

  /// Fits `dag`, starting from the previous fit, and returns the moments that the complete rows
  /// are expected to have.
  Covariance fit(const Dag& dag);

 private:
  /// The inverse covariance of the best network on `dag` for the current moments.
  Covariance precision_on(const Dag& dag) const;
  /// Fills the NULLs of one row with their means, and adds their covariance, times the row's
  /// weight, to `uncertainty`.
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
