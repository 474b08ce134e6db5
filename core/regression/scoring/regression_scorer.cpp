#include "regression/scoring/regression_scorer.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {

RegressionScorer::RegressionScorer(const Regression& regression, Context& context)
    : regression_(regression),
      parts_(regression, regression.parts, context),
      outputs_(regression.outputs()) {}

std::span<const double> RegressionScorer::predict(std::span<const InputValue> inputs) {
  inputs_ = inputs;
  parts_.score(inputs);
  std::copy_n(parts_.scores(0), outputs_.size(), outputs_.begin());
  if (regression_.classes.empty())
    outputs_[0] =
        regression_.number_from(outputs_[0], regression_.parts.size() > 1 ? *parts_.scores(1) : 0);
  return outputs_;
}

double RegressionScorer::error_scale(Context& context) {
  if (!regression_.spread) return 0;
  if (!spread_) spread_.emplace(regression_, std::span(&regression_.spread->log_scale, 1), context);
  spread_->score(inputs_, outputs_.front());
  return regression_.error_scale_from(*spread_->scores(0));
}

std::span<const double> RegressionScorer::credits(Context& context) {
  credits_.assign(regression_.inputs.size() * outputs_.size(), 0);
  const double unit = regression_.classes.empty() ? regression_.scaling.unit : 1;
  parts_.add_credits(0, unit, credits_, context);
  if (regression_.parts.size() > 1) {
    // The slope of the chord from the mean score to the row's makes the credits add up.
    const double mean = parts_.mean_score(1, context);
    const double distance = *parts_.scores(1) - mean;
    constexpr double least_distance = 1e-6;
    const double slope =
        std::abs(distance) < least_distance
            ? regression_.exponential_of(mean)
            : (regression_.exponential_of(*parts_.scores(1)) - regression_.exponential_of(mean)) /
                  distance;
    parts_.add_credits(1, unit * regression_.parts[1].weight * slope, credits_, context);
  }
  return credits_;
}

}  // namespace bayes
