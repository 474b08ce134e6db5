#include "regression/training/refresh.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "regression/residuals.hpp"
#include "regression/scoring/regression_scorer.hpp"
#include "regression/training/bagged_fit.hpp"
#include "regression/training/feature_choice.hpp"
#include "regression/training/part_refresh.hpp"

namespace bayes {
namespace {

/// Cases as a regression's parts see them.
struct CodedCases {
  CodedCases(const Regression& regression, const Cases& cases, Context& context)
      : design(Design::applying(cases, regression.features, context)),
        outputs(regression.outputs()) {
    std::vector<double> coded = cases.targets;
    for (std::size_t row = 0; regression.classes.empty() && row < coded.size(); ++row)
      coded[row] =
          regression.scaling.coded(std::clamp(coded[row], regression.low, regression.high));
    targets = positive_targets = design.by_row(coded);
    for (float& target : positive_targets) target = std::max(target, 0.0F);
  }

  Objective objective(Loss loss) const {
    return {design, loss, outputs, loss == Loss::poisson ? positive_targets : targets};
  }

  Design design;
  int outputs;
  std::vector<float> targets;
  std::vector<float> positive_targets;
};

/// The errors that the regression makes before it has seen the cases are held-out ones.
void add_residuals(Regression& regression, const Cases& cases, double past_weight,
                   Context& context) {
  constexpr std::size_t most_residuals = 20'000;
  constexpr int past_points = 2000;
  const std::size_t stride = cases.size() / most_residuals + 1;
  std::vector<WeightedValue> residuals;
  {
    RegressionScorer scorer(regression, context);
    std::vector<InputValue> inputs(cases.inputs.size());
    for (std::size_t row = 0; row < cases.size(); row += stride) {
      context.poll();
      for (std::size_t input = 0; input < inputs.size(); ++input)
        inputs[input] = cases.inputs[input].at(row);
      const double error = std::clamp(cases.targets[row], regression.low, regression.high) -
                           scorer.predict(inputs).front();
      residuals.push_back(
          {std::clamp(error / scorer.error_scale(context), -max_coefficient, max_coefficient),
           cases.weights[row] * static_cast<double>(stride)});
    }
  }
  std::vector<double>& quantiles = regression.spread.value().residuals;
  for (int point = 0; point < past_points; ++point)
    residuals.push_back(
        {residual_at(quantiles, (point + 0.5) / past_points), past_weight / past_points});
  quantiles = residual_quantiles(residuals, context);
}

/// Lets trends and answers follow values that move on, such as the date.
void widen_ranges(Regression& regression, const Cases& cases, Context& context) {
  if (regression.classes.empty()) {
    const auto [least, most] = std::ranges::minmax(cases.targets);
    PlausibleRange range = widened({regression.low, regression.high}, cases.targets);
    if (regression.low >= 0 && least >= 0)
      range.low = std::max(range.low, std::min(regression.low, least / 2));
    if (regression.high <= 0 && most <= 0)
      range.high = std::min(range.high, std::max(regression.high, most / 2));
    regression.low = range.low;
    regression.high = range.high;
  }
  for (Feature& feature : regression.features) {
    context.poll();
    if (feature.kind != FeatureKind::value || !cases.inputs[feature.input].input.levels.empty())
      continue;
    const PlausibleRange range =
        widened({feature.low, feature.high}, cases.inputs[feature.input].values);
    feature.low = range.low;
    feature.high = range.high;
  }
}

/// A statistic stays as it is, since the trees would answer a change in it by leaps. What is new
/// about a level goes into its term, so it needs one.
void give_levels_terms(Regression& regression) {
  RegressionPart& first = regression.parts.front();
  for (std::size_t index = 0; index < regression.features.size(); ++index) {
    const Feature& feature = regression.features[index];
    if (feature.kind != FeatureKind::level) continue;
    first.terms.resize(regression.features.size());
    first.terms[index].resize((regression.inputs[feature.input].levels.size() + 1) *
                              regression.outputs());
  }
}

}  // namespace

void add_levels(Regression& regression, std::size_t input, const std::vector<std::string>& labels) {
  const auto is_of_input = [&](const Feature& feature, FeatureKind kind) {
    return feature.kind == kind && feature.input == static_cast<int>(input);
  };
  std::vector<std::string>& levels = regression.inputs[input].levels;
  if (levels.size() + labels.size() > max_states) return;
  for (Feature& feature : regression.features) {
    if (!is_of_input(feature, FeatureKind::value)) continue;
    feature.kind = FeatureKind::statistic;
    feature.other = positions_statistic;
    feature.table.resize(levels.size());
    std::iota(feature.table.begin(), feature.table.end(), 0);
  }
  if (std::ranges::none_of(regression.features, [&](const Feature& feature) {
        return is_of_input(feature, FeatureKind::level);
      })) {
    regression.features.push_back({.kind = FeatureKind::level, .input = static_cast<int>(input)});
    for (RegressionPart& part : regression.parts) part.terms.resize(regression.features.size());
    if (regression.spread) regression.spread->log_scale.terms.resize(regression.features.size());
  }
  levels.insert(levels.end(), labels.begin(), labels.end());
  const std::size_t outputs = regression.outputs();
  for (std::size_t index = 0; index < regression.features.size(); ++index) {
    Feature& feature = regression.features[index];
    if (is_of_input(feature, FeatureKind::statistic))
      feature.table.resize(levels.size(), feature.scaling.centre);
    if (!is_of_input(feature, FeatureKind::level)) continue;
    const auto add_terms = [&](RegressionPart& part) {
      if (part.terms.empty() || part.terms[index].empty()) return;
      std::vector<double>& terms = part.terms[index];
      terms.insert(terms.end() - static_cast<std::ptrdiff_t>(outputs), labels.size() * outputs, 0);
    };
    std::ranges::for_each(regression.parts, add_terms);
    if (regression.spread) add_terms(regression.spread->log_scale);
  }
}

void refresh(Regression& regression, const Cases& cases, const PastCases& past, std::uint64_t seed,
             Context& context) {
  const double past_weight = past.decay * regression.evidence;
  const bool is_number = regression.classes.empty();
  widen_ranges(regression, cases, context);
  if (is_number) add_residuals(regression, cases, past_weight, context);
  give_levels_terms(regression);
  CodedCases later(regression, cases, context);
  const CodedCases stand_ins(regression, past.stand_ins, context);
  Random random(seed);
  const auto move = [&](RegressionPart& part, Loss loss) {
    refresh_part(part, later.objective(loss), stand_ins.objective(loss), past, random, context);
  };
  if (regression.parts.size() > 1) {
    // The exponential part estimates the number by itself, so it takes its share of each error, and
    // the first part the rest.
    RegressionPart& logarithm = regression.parts[1];
    const std::vector<float> scores = scores_of(logarithm, later.objective(Loss::poisson), context);
    const double highest = regression.scaling.coded(regression.high);
    const double share = std::clamp(logarithm.weight, 0.0, 1.0);
    const std::vector<float> rest =
        scores_of(regression.parts[0], later.objective(Loss::squared), context);
    move(logarithm, Loss::poisson);
    for_each_step(rest.size(), context, [&](std::size_t row) {
      const double error = later.targets[row] - rest[row] -
                           logarithm.weight * std::min<double>(std::exp(scores[row]), highest);
      later.targets[row] = static_cast<float>(rest[row] + (1 - share) * error);
    });
  }
  move(regression.parts.front(), plain_loss(regression));
  regression.evidence = std::accumulate(cases.weights.begin(), cases.weights.end(), past_weight);
}

}  // namespace bayes
