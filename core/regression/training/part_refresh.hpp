#pragma once

#include "base/random.hpp"
#include "regression/training/design.hpp"
#include "regression/training/refresh.hpp"

namespace bayes {

/// Moves one part as refresh.hpp describes. `later` is of the new cases, and `stand_ins` of those
/// in `past`.
void refresh_part(RegressionPart& part, const Objective& later, const Objective& stand_ins,
                  const PastCases& past, Random& random, Context& context);

}  // namespace bayes
