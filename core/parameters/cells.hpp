#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "conditional/distribution.hpp"
#include "parameters/family_data.hpp"

namespace bayes {

// Arithmetic on a distribution's cells, which are laid out as `cells_of` gives them.

/// Divides a CPT row by its sum, which it returns; one of zeros becomes uniform.
double normalize_cpt_row(std::span<double> cpt_row);

/// The sum of p (1 - p): the variance of one observation, over all the states.
double total_variance(std::span<const double> cpt_row);

std::vector<double> cpt_row_sums(std::span<const double> cells, std::size_t states);

/// Adds to `counts` how often `data` uses each cell, in expectation for a noisy node, and returns
/// the log-likelihood of `data`. Adds the variances of those counts to `variances`. Either may be
/// empty.
double count_cells(const Distribution& distribution, const FamilyShape& shape,
                   const FamilyData& data, std::span<double> counts, Context& context,
                   std::span<double> variances = {});

}  // namespace bayes
