#include "regression/scoring/regression_scorer.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

/// Keeps an exponential finite, whatever a model's author has written.
constexpr double highest_logarithm = 50;

double bounded_exponential(double score) {
  return std::exp(std::clamp(score, -highest_logarithm, highest_logarithm));
}

}  // namespace

RegressionScorer::RegressionScorer(const Regression& regression, Context& context)
    : regression_(regression),
      parts_(regression, regression.parts, context),
      outputs_(regression.outputs()) {}

double RegressionScorer::exponential_part() const {
  return std::min(bounded_exponential(*parts_.scores(1)),
                  regression_.scaling.coded(regression_.high));
}

std::span<const double> RegressionScorer::predict(std::span<const InputValue> inputs) {
  inputs_ = inputs;
  parts_.score(inputs);
  std::copy_n(parts_.scores(0), outputs_.size(), outputs_.begin());
  if (regression_.classes.empty()) {
    double& number = outputs_.front();
    if (regression_.parts.size() > 1) number += regression_.parts[1].weight * exponential_part();
    number = std::clamp(regression_.scaling.centre + regression_.scaling.unit * number,
                        regression_.low, regression_.high);
  }
  return outputs_;
}

double RegressionScorer::error_scale(Context& context) {
  if (!regression_.spread) return 0;
  if (!spread_) spread_.emplace(regression_, std::span(&regression_.spread->log_scale, 1), context);
  spread_->score(inputs_, outputs_.front());
  return regression_.scaling.unit * bounded_exponential(*spread_->scores(0));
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
    const double slope = std::abs(distance) < least_distance
                             ? bounded_exponential(mean)
                             : (exponential_part() - bounded_exponential(mean)) / distance;
    parts_.add_credits(1, unit * regression_.parts[1].weight * slope, credits_, context);
  }
  return credits_;
}

}  // namespace bayes
