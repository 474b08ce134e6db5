#pragma once

#include <cstddef>
#include <span>

#include "base/context.hpp"

namespace bayes {

/// Rounds the smoothed probabilities of a large table's empty cells, so that their few distinct
/// values can be stored in a byte each. The cells with a count and the likeliest ones absorb the
/// difference, so that each CPT row still sums to 1. No cell moves by more than 1/16 of itself, and
/// a small table stays as it is.
void round_empty_cells(std::span<double> probabilities, std::span<const double> counts,
                       std::size_t states, Context& context);

}  // namespace bayes
