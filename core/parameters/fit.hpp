#pragma once

#include <span>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "model/network.hpp"
#include "parameters/family_limits.hpp"
#include "parameters/parameter_options.hpp"
#include "parameters/row_counts.hpp"

namespace bayes {

struct FittedNetwork {
  Network network;
  /// `settings_of` the options, and `log_likelihood`, `iterations` and `converged`.
  Settings report;
  /// Covers `network`.
  Reservation memory{};
  /// The weight of the rows that were used.
  double rows = 0;
};

std::vector<Variable> variables_of(const Network& network);
/// Whether each variable has a table, full or sparse.
bool has_only_tables(const Network& network);

/// Estimates a distribution for each variable given its parents in `dag`, in that order. Column i
/// of `data` holds variable i; a column that is all NULL is a hidden variable.
FittedNetwork fit_parameters(std::span<const Variable> variables, const Dag& dag,
                             const Dataset& data, const ParameterOptions& options,
                             Context& context);

/// The same for a problem, and rows that have been counted for it.
FittedNetwork fit_parameters(const FitProblem& problem, RowCounts counts, Context& context);

}  // namespace bayes
