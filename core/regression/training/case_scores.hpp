#pragma once

#include <vector>

#include "regression/training/cases.hpp"

namespace bayes {

/// What `RegressionScorer` gives for each of many cases. Vectors run across the cases here, which
/// is several times as fast.
struct CaseScores {
  /// By case and output: the number, or log-odds.
  std::vector<double> outputs;
  /// By case, for a number, if asked for.
  std::vector<double> error_scales{};
};

/// The regression's features refer to the inputs of `cases`.
CaseScores score_cases(const Regression& regression, const Cases& cases, bool wants_scales,
                       Context& context);

}  // namespace bayes
