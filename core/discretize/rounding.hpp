#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "discretize/sorted_values.hpp"

namespace bayes {

/// How far rounding may move a cut, as a share of the smaller bin beside it.
inline constexpr double rounding_slack = 0.01;

/// The value in [low, high] that reads most easily: the fewest digits, or the start of the longest
/// calendar unit. Among equals, the nearest to `ideal`.
double roundest_between(double low, double high, double ideal, ValueType type);

/// Round cuts near the ascending `boundaries`. Each moves at most `slack` of a bin's weight.
std::vector<double> cuts_at_boundaries(const SortedValues& sorted,
                                       std::span<const std::size_t> boundaries, double slack);

/// A round cut at `boundary` that lies close to the value below it, or else to the one above.
double cut_beside_value(const SortedValues& sorted, std::size_t boundary, bool value_is_below);

/// Round cuts near the ascending `positions`. Each moves at most `rounding_slack` of a bin's width.
std::vector<double> cuts_at_positions(const SortedValues& sorted,
                                      std::span<const double> positions);

}  // namespace bayes
