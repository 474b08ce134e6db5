#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/variable.hpp"

namespace bayes {

// States that a file or a user gives by number and not by label.

/// Makes a variable binned at `cuts`. The middle of a bin stands in for a training mean.
void set_written_cuts(Variable& variable, std::vector<double> cuts);

/// "0", "1", ...
std::vector<std::string> numbered_states(std::size_t count);

bool lacks_labels(const std::vector<std::string>& states);

/// `levels` are the states' values, or the bounds of their intervals. They label the states that
/// lack labels, and ascending bounds make the variable binned.
void apply_levels(Variable& variable, const std::vector<double>& levels, bool are_bounds);

}  // namespace bayes
