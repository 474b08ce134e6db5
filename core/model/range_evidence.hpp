#pragma once

#include <vector>

#include "schema/state_matcher.hpp"
#include "schema/state_values.hpp"

namespace bayes {

/// Per state, the share of its training values that lie in the range. The variable is binned, or
/// its states are numbers.
std::vector<double> shares_in_range(const Variable& variable, const StateMatcher& matcher,
                                    NumberRange range);

/// The likelihood of having observed a value in the range: `shares_in_range`, or, for a range that
/// holds no training value, 1 for each bin that it meets.
std::vector<double> range_likelihood(const Variable& variable, const StateMatcher& matcher,
                                     NumberRange range);

/// Per state, the chance that a value known to be in `known` is in `asked` too.
std::vector<double> shares_given_range(const Variable& variable, const StateMatcher& matcher,
                                       NumberRange asked, NumberRange known);

}  // namespace bayes
