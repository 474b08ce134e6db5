#pragma once

#include <vector>

#include "predict/predictor.hpp"

namespace bayes {

/// More would hardly change the weights.
inline constexpr double most_trials = 3000;

/// What a regression and a network each said of a row that neither had seen.
struct Trial {
  /// `predictor` has consulted both on the row, whose target is `target` in the regression's terms.
  Trial(const Predictor& predictor, double target, State state, double weight);

  double target;
  double weight;
  double missing_share;
  std::vector<double> prior;
  std::vector<double> regression_lift;
  std::vector<double> network_lift;

  /// For a number: their quantiles at `tried_levels`, and the chance that each gave to the true
  /// bin.
  static constexpr double tried_levels[] = {0.05, 0.5, 0.95};
  std::array<QuantileOpinions, std::size(tried_levels)> quantiles{};
  double regression_chance = 0;
  double network_chance = 0;
};

/// The blend under which a predictor gives the regression's own answers to whole rows.
Blend regression_alone();
/// What is expected before any trial.
Blend usual_blend(bool is_number);

/// What a blend saves of the network's loss, on the rows as they came.
struct Saving {
  double share = 0;
  /// For classes.
  double nats = 0;
};

struct FittedBlend {
  Blend blend;
  Saving saving;
};

/// The nats by which each seems better than it is, for each unit of a trial's weight, because the
/// trials had a say in its choices.
struct Optimism {
  double regression = 0;
  double network = 0;
};

struct BlendPrior {
  Blend blend;
  Optimism optimism{};
};

/// `share` of the way from one blend to another.
Blend between(const Blend& from, const Blend& to, double share);

/// `trials` are of rows as they came, and `hidden` of rows with more inputs hidden.
FittedBlend fit_blend(const Regression& regression, const std::vector<Trial>& trials,
                      const std::vector<Trial>& hidden, const BlendPrior& prior, Context& context);

}  // namespace bayes
