#pragma once

#include <optional>
#include <vector>

#include "discretize/sorted_values.hpp"

namespace bayes {

/// Cuts at the boundaries nearest to the quantiles. Equal values stay together, so ties can leave
/// fewer bins. The column has at least two values.
std::vector<double> quantile_cuts(const SortedValues& sorted, int bins);

/// A bin for each dominant value, and bins of about equal weight between them.
std::vector<double> automatic_cuts(const SortedValues& sorted, std::optional<int> bins);

}  // namespace bayes
