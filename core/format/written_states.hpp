#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "schema/variable.hpp"

namespace bayes {

// States that a file or a user gives by number and not by label.

/// Makes a variable binned at `cuts`. The middle of a bin stands in for a training mean.
void set_written_cuts(Variable& variable, std::vector<double> cuts);

/// "0", "1", ...
std::vector<std::string> numbered_states(std::size_t count);

}  // namespace bayes
