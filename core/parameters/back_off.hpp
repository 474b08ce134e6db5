#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/variable.hpp"

namespace bayes {

/// The pseudo-counts of the `auto` prior, one per cell and all positive, for a table of `counts`
/// over `family`: the parents, then the child.
///
/// Parents enter one at a time, the most informative first. Each table is shrunk toward the one
/// before it, tilted by the overall effect of the new parent, and toward adjacent bins. How much of
/// each is decided by how well the table predicts its own rows, each left out in turn. `strength`
/// fixes the weight of the smaller table, and leaves adjacent bins out.
std::vector<double> back_off_prior(std::span<const double> counts,
                                   std::span<const Variable* const> family,
                                   std::optional<double> strength, Context& context);

}  // namespace bayes
