#pragma once

#include <optional>
#include <span>
#include <vector>

#include "regression/scoring/part_scorer.hpp"

namespace bayes {

/// Applies a regression to one row after another, on one thread. The regression must outlive it.
class RegressionScorer {
 public:
  RegressionScorer(const Regression& regression, Context& context);

  /// For each output, the number or the log-odds. The inputs must stay as they are for the calls
  /// below, which are about the same row.
  std::span<const double> predict(std::span<const InputValue> inputs);

  /// What a residual of 1 comes to, in the number's units.
  double error_scale(Context& context);

  /// What each input adds to each output, by input and output. They add up to the prediction less a
  /// constant, unless a number has met the end of its range.
  std::span<const double> credits(Context& context);

 private:
  const Regression& regression_;
  PartScorer parts_;
  std::optional<PartScorer> spread_;
  std::span<const InputValue> inputs_;
  std::vector<double> outputs_;
  std::vector<double> credits_;
};

}  // namespace bayes
