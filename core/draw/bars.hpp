#pragma once

#include <span>
#include <vector>

#include "draw/drawing.hpp"
#include "schema/variable.hpp"

namespace bayes {

inline constexpr int most_bars = 12;

/// In the order of the states. Past `most_bars`, neighbouring numbers share a bar, and of other
/// values the least likely share the last. No probabilities give no bars.
std::vector<Drawing::Bar> bars_of(const Variable& variable, std::span<const double> probabilities);

}  // namespace bayes
