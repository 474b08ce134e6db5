#pragma once

#include <vector>

#include "discretize/sorted_values.hpp"

namespace bayes {

/// The points halfway between the centres that Lloyd's algorithm reaches from those of equal-width
/// bins. The column has more values than `bins`.
std::vector<double> kmeans_positions(const SortedValues& sorted, int bins, Context& context);

}  // namespace bayes
