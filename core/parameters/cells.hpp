#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "network/distribution.hpp"
#include "parameters/family_data.hpp"

namespace bayes {

// A distribution's cells are the probabilities that estimation sets, row after row: a table's, a
// decision graph's leaves, or a noisy node's effects and then its leak. A deterministic one has
// none.

std::vector<double> cells_of(const Distribution& distribution);

void set_cells(Distribution& distribution, std::span<const double> cells);

/// Divides a row by its sum, which it returns; a row of zeros becomes uniform.
double normalize_row(std::span<double> row);

std::vector<double> row_sums(std::span<const double> cells, std::size_t states);

/// Adds to `counts` how often `data` uses each cell, in expectation for a noisy node, and returns
/// the log-likelihood of `data`. Adds the variances of those counts to `variances`. Either may be
/// empty.
double count_cells(const Distribution& distribution, const FamilyShape& shape,
                   const FamilyData& data, std::span<double> counts, Context& context,
                   std::span<double> variances = {});

}  // namespace bayes
