#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/network.hpp"
#include "parameters/compact/noisy_learning.hpp"

// Credible intervals of cells. Fitting records a concentration c for each CPT row: the pieces of
// evidence behind it, pseudo-counts included. A cell p then has the marginal posterior
// Beta(c p, c (1 - p)), whose quantiles this file gives. A noisy node's cell gets the Beta with the
// variance that the delta method finds. Where NULLs or noisy nodes couple CPT rows, and the cells
// are few enough, curvature.hpp measures their variances together. Fitting then lowers the
// concentrations to match. missing_information.hpp does the like beside numbers and lags.

namespace bayes {

struct CredibleInterval {
  double lower = 0;
  double upper = 1;
};

/// The central 95% of the Beta distribution with this mean and sum of shapes, widened if need be to
/// hold the mean.
CredibleInterval credible_interval(double mean, double concentration);

/// One conditional probability and what is known of it.
struct CellReport {
  double probability = 0;
  /// In a decision graph, the count of the whole leaf. A noisy node has none.
  std::optional<double> count{};
  std::optional<CredibleInterval> interval{};
};

/// One cell of a sparse node. `cpt_row` is a position among the listed configurations, if it has
/// one.
CellReport report_sparse_cell(const Node& node, std::optional<std::size_t> cpt_row, State state);

/// Describes the CPT rows of one node's full table. The network must outlive it.
class CptRowReporter {
 public:
  CptRowReporter(const Network& network, VariableId id);

  /// One report per state.
  std::vector<CellReport> report(std::span<const State> parents, Context& context) const;

 private:
  const Node& node_;
  const FamilyShape& shape_;
  std::optional<ProposalModel> proposals_;
};

}  // namespace bayes
