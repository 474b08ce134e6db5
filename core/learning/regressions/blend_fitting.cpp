#include "learning/regressions/blend_fitting.hpp"

#include <algorithm>
#include <cmath>

#include "learning/evaluation/target_judge.hpp"
#include "regression/lanes.hpp"
#include "regression/training/stacking.hpp"

namespace bayes {
namespace {

/// The weights have a prior with a standard deviation of 1/5.
constexpr double blend_strength = 25;
/// On whole rows the network is asked only if it saves this share of the loss, since asking takes
/// a good part of the time.
constexpr double least_network_saving = 0.002;
/// Leaves each bin some chance, however far from the prediction.
constexpr double least_network_bin_share = 0.002;

/// The members are the regression's and then the network's lift at each knot, from `first_knot` on.
/// Earlier knots keep the weights of `blend`.
Stack stack_of(const Regression& regression, std::initializer_list<const std::vector<Trial>*> lists,
               const Blend& blend, std::size_t first_knot, const Optimism& optimism) {
  const int outputs = regression.outputs();
  const bool is_number = regression.classes.empty();
  const Scaling scaling = is_number ? regression.scaling : Scaling{};
  const std::size_t width = score_width(outputs);
  const std::size_t knots = Blend::learned_knots - first_knot;
  Stack stack{plain_loss(regression), outputs};
  stack.members.resize(2 * knots);
  stack.prices.resize(2 * knots);
  const auto resize = [&](std::size_t rows) {
    stack.targets.resize(rows);
    stack.weights.resize(rows);
    stack.base.resize(rows * width);
    for (std::vector<float>& member : stack.members) member.resize(rows * width);
  };
  std::size_t row = 0;
  for (const std::vector<Trial>* trials : lists) {
    resize(padded(row + trials->size()));
    for (const Trial& trial : *trials) {
      const auto shares = knot_shares(trial.missing_share);
      if (first_knot > 0 && shares.front() == 1) continue;
      stack.targets[row] = static_cast<float>(
          is_number ? scaling.coded(std::clamp(trial.target, regression.low, regression.high))
                    : trial.target);
      stack.weights[row] = static_cast<float>(trial.weight);
      for (std::size_t knot = first_knot; knot < Blend::learned_knots; ++knot) {
        const double weight = trial.weight * shares[knot] * (1 - Blend::knots[knot]);
        stack.prices[knot - first_knot] += optimism.regression * weight;
        stack.prices[knots + knot - first_knot] += optimism.network * weight;
      }
      for (int output = 0; output < outputs; ++output) {
        const double own = trial.regression_lift[output] / scaling.unit;
        const double network = trial.network_lift[output] / scaling.unit;
        double base = scaling.coded(trial.prior[output]) + shares.back() * network;
        for (std::size_t knot = 0; knot < Blend::learned_knots; ++knot) {
          if (knot < first_knot) {
            base += shares[knot] *
                    (blend.regression_weights[knot] * own + blend.network_weights[knot] * network);
            continue;
          }
          stack.members[knot - first_knot][row * width + output] =
              static_cast<float>(shares[knot] * own);
          stack.members[knots + knot - first_knot][row * width + output] =
              static_cast<float>(shares[knot] * network);
        }
        stack.base[row * width + output] = static_cast<float>(base);
      }
      ++row;
    }
  }
  resize(padded(row));
  return stack;
}

std::vector<double> weights_from(const Blend& blend, std::ptrdiff_t first_knot) {
  std::vector<double> weights(blend.regression_weights.begin() + first_knot,
                              blend.regression_weights.end());
  weights.insert(weights.end(), blend.network_weights.begin() + first_knot,
                 blend.network_weights.end());
  return weights;
}

void set_weights(Blend& blend, const std::vector<double>& weights) {
  const auto middle = weights.begin() + std::ssize(weights) / 2;
  std::copy_backward(weights.begin(), middle, blend.regression_weights.end());
  std::copy_backward(middle, weights.end(), blend.network_weights.end());
}

double estimate_of(const Trial& trial, const Blend& blend) {
  const auto [own, network] = blend_weights(blend, trial.missing_share);
  return trial.prior[0] + own * trial.regression_lift[0] + network * trial.network_lift[0];
}

double pinball_loss(const std::vector<Trial>& trials, const Blend& blend) {
  double loss = 0;
  for (const Trial& trial : trials) {
    const double estimate = estimate_of(trial, blend);
    for (std::size_t place = 0; place < trial.quantiles.size(); ++place) {
      const double miss = trial.target - blend_quantile(blend, trial.missing_share, estimate,
                                                        trial.quantiles[place]);
      const double level = Trial::tried_levels[place];
      // Each level counts alike, though the outer ones lose less.
      loss += trial.weight * miss * (level - (miss < 0 ? 1 : 0)) / (level * (1 - level));
    }
  }
  return loss;
}

/// Sets one number of the blend to the best of some values. The first stays unless another is
/// clearly better.
void choose_by_pinball(Blend& blend, double Blend::*member, std::initializer_list<double> values,
                       const std::vector<Trial>& trials) {
  constexpr double clear_share = 0.005;
  std::pair<double, double> best{HUGE_VAL, *values.begin()};
  for (const double value : values) {
    blend.*member = value;
    const double loss =
        pinball_loss(trials, blend) * (value == *values.begin() ? 1 - clear_share : 1);
    if (loss < best.first) best = {loss, value};
  }
  blend.*member = best.second;
}

/// The weight of a mixture of two, by EM.
double best_network_bin_share(const std::vector<Trial>& trials, double prior, double prior_weight) {
  constexpr int iterations = 20;
  double share = 0.5;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Mean from_network{prior * prior_weight, prior_weight};
    for (const Trial& trial : trials) {
      const double chance = std::lerp(trial.regression_chance, trial.network_chance, share);
      if (chance > 0) from_network.add(share * trial.network_chance / chance, trial.weight);
    }
    share = from_network.value();
  }
  return std::clamp(share, least_network_bin_share, 1.0);
}

}  // namespace

Trial::Trial(const Predictor& predictor, double target, State state, double weight)
    : target(target),
      weight(weight),
      missing_share(predictor.opinions().missing_share),
      prior(predictor.opinions().prior),
      regression_lift(predictor.opinions().regression_lift),
      network_lift(predictor.opinions().network_lift) {
  if (!predictor.class_states().empty()) return;
  for (std::size_t place = 0; place < quantiles.size(); ++place)
    quantiles[place] = predictor.quantile_opinions(tried_levels[place], true);
  regression_chance = predictor.regression_chance(state);
  network_chance = predictor.opinions().posterior[state];
}

Blend regression_alone() {
  return {{1, 1, 1}, {0, 0, 0}, 1, least_network_bin_share};
}

Blend usual_blend(bool is_number) {
  if (is_number) return {{0.95, 0.7, 0.4}, {0.05, 0.3, 0.6}, 1, 0.1};
  return {{0.85, 0.6, 0.35}, {0.15, 0.4, 0.65}, 1, 0};
}

Blend between(const Blend& from, const Blend& to, double share) {
  Blend blend = from;
  for (const auto member : {&Blend::regression_weights, &Blend::network_weights}) {
    std::ranges::transform(
        from.*member, to.*member, (blend.*member).begin(),
        [&](double first, double second) { return std::lerp(first, second, share); });
  }
  for (const auto member : {&Blend::network_bin_share, &Blend::network_quantile_share})
    blend.*member = std::lerp(from.*member, to.*member, share);
  return blend;
}

FittedBlend fit_blend(const Regression& regression, const std::vector<Trial>& trials,
                      const std::vector<Trial>& hidden, const BlendPrior& prior, Context& context) {
  const Reservation memory =
      context.reserve(static_cast<double>(12 * sizeof(float) * score_width(regression.outputs()) *
                                          (2 * trials.size() + hidden.size())),
                      "blending a regression");
  Blend blend = prior.blend;
  Stack whole = stack_of(regression, {&trials}, blend, 0, prior.optimism);
  std::vector<double> weights =
      fit_stack(whole, weights_from(prior.blend, 0), blend_strength, context);
  const double loss = whole.priced_loss_at(weights);
  const double network_loss = whole.priced_loss_at(weights_from({{0, 0, 0}, {1, 1, 1}}, 0));

  constexpr std::size_t network_on_whole_rows = Blend::learned_knots;
  std::vector<double> alone = weights;
  alone[0] += std::exchange(alone[network_on_whole_rows], 0);
  std::ranges::fill(whole.members[network_on_whole_rows], 0.0F);
  alone = fit_stack(whole, alone, blend_strength, context);
  if (whole.priced_loss_at(alone) * (1 - least_network_saving) < loss) weights = alone;
  // A number's regression has been scaled already, and a share of the prior would swamp its small
  // values.
  if (const double total = weights[0] + weights[network_on_whole_rows];
      regression.classes.empty() && total > 0) {
    weights[0] /= total;
    weights[network_on_whole_rows] /= total;
  }
  set_weights(blend, weights);

  if (!hidden.empty()) {
    set_weights(blend, fit_stack(stack_of(regression, {&trials, &hidden}, blend, 1, prior.optimism),
                                 weights_from(prior.blend, 1), blend_strength, context));
  }
  if (regression.classes.empty()) {
    choose_by_pinball(blend, &Blend::network_quantile_share, {0, 0.25, 0.5, 0.75, 1}, trials);
    for (int round = 0; round < 2 && !hidden.empty(); ++round) {
      choose_by_pinball(blend, &Blend::spread_exponent, {0.5, 2, 1.4, 1, 0.7, 0.35, 0.2, 0.1},
                        hidden);
      choose_by_pinball(blend, &Blend::widening, {0, -0.2, -0.1, 0.1, 0.2, 0.35, 0.5}, hidden);
    }
    blend.network_bin_share =
        best_network_bin_share(trials, prior.blend.network_bin_share, blend_strength);
  }
  return {blend, {network_loss > 0 ? 1 - loss / network_loss : 0, network_loss - loss}};
}

}  // namespace bayes
