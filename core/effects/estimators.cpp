#include "effects/estimators.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/sort.hpp"

namespace bayes {
namespace {

/// A row could have had a state if its chance is this share of the state's: 2% in an even trial.
constexpr double least_relative_chance = 0.04;
/// A gap of this share voids an estimate, if the arm would have had this many units there.
constexpr double most_gap_share = 0.1;
constexpr double telling_units = 5;
/// With less of a numeric cause left, what is left may be the regression's own error.
constexpr double least_free_variance = 0.03;
constexpr const char* hardly_varies =
    "the cause hardly varies among rows that are alike in the other columns";

/// The error of an estimate, as a sum of independent terms of mean 0.
class ErrorSum {
 public:
  void add(double term, double copies) {
    count_ += copies;
    squares_ += copies * term * term;
    fourths_ += copies * term * term * term * term;
  }

  /// `further_variances` count for the lower end and for the upper one. The p-value goes by the end
  /// that faces 0.
  void conclude(double effect, std::array<double, 2> further_variances,
                EffectEstimate& estimate) const {
    estimate.effect = effect;
    for (const bool is_upper : {false, true}) {
      const double variance = squares_ + further_variances[is_upper ? 1 : 0];
      const boost::math::students_t student(degrees_of_freedom(variance));
      const double error = std::sqrt(variance);
      (is_upper ? estimate.upper : estimate.lower) =
          effect + (is_upper ? error : -error) * boost::math::quantile(student, 0.975);
      if (is_upper != (effect < 0)) continue;
      const double ratio = effect == 0 ? 0 : std::abs(effect) / error;
      estimate.p_value =
          ratio < 1e100 ? 2 * boost::math::cdf(boost::math::complement(student, ratio)) : 0;
    }
  }

 private:
  /// Where a few terms make up most of the variance, it is itself uncertain (Satterthwaite, 1946).
  double degrees_of_freedom(double variance) const {
    const double excess = fourths_ - squares_ * squares_ / count_;
    return std::clamp(excess > 0 ? 2 * variance * variance / excess : count_, 1.0,
                      std::clamp(count_ - 2, 1.0, 1e7));
  }

  double count_ = 0;
  double squares_ = 0;
  double fourths_ = 0;
};

template <class Term>
double weighted_sum(const Adjuster& adjuster, std::span<const std::uint32_t> cases,
                    const Term& term) {
  double sum = 0;
  for (const std::uint32_t index : cases) sum += adjuster.weight(index) * term(index);
  return sum;
}

double weight_of(const Adjuster& adjuster, std::span<const std::uint32_t> cases) {
  return weighted_sum(adjuster, cases, [](std::size_t) { return 1; });
}

/// `influence(index)` is a case's part in the error, for each unit of its weight.
template <class Influence>
ErrorSum sum_errors(const Adjuster& adjuster, std::span<const std::uint32_t> cases,
                    Context& context, const Influence& influence) {
  ErrorSum sum;
  for_each_unit(adjuster, cases, context, [&](std::span<const std::uint32_t> unit, double copies) {
    sum.add(weighted_sum(adjuster, unit, influence) / copies, copies);
  });
  return sum;
}

template <class Condition>
double count_units(const Adjuster& adjuster, std::span<const std::uint32_t> cases, Context& context,
                   const Condition& holds) {
  double count = 0;
  for_each_unit(adjuster, cases, context, [&](std::span<const std::uint32_t> unit, double copies) {
    count += std::ranges::any_of(unit, holds) ? copies : 0;
  });
  return count;
}

/// What residuals are short by, once that many means have been fitted. Within an entity, the sum of
/// its terms allows for that already.
double freedom_factor(const Adjuster& adjuster, std::span<const std::uint32_t> cases, double means,
                      Context& context) {
  const double units = count_units(adjuster, cases, context, [](std::size_t) { return true; });
  const double lost = 1 + (adjuster.table().entities.keys.empty() ? std::max(means, 1.0) : 1);
  return std::sqrt(units / std::max(units - lost, 1.0));
}

std::vector<std::uint32_t> all_cases(const Adjuster& adjuster) {
  std::vector<std::uint32_t> cases(adjuster.size());
  std::iota(cases.begin(), cases.end(), 0);
  return cases;
}

}  // namespace

struct ArmContrasts::ArmMean {
  Arm arm;
  double units = 0;
  double predicted = 0;
  /// The arm's residuals have this mean, and their inverse chances this sum.
  double correction = 0;
  double inverse_chances = 0;
  bool is_constant = true;
  Gap gap{};
};

ArmContrasts::ArmContrasts(Adjuster& adjuster, std::span<const double> arms,
                           std::span<const std::string> labels, std::span<const double> outcomes,
                           bool is_rate, Context& context)
    : adjuster_(adjuster),
      arms_(arms),
      labels_(labels),
      outcomes_(outcomes),
      is_rate_(is_rate),
      context_(context),
      memory_(context.reserve(static_cast<double>(24 * labels.size() * adjuster.size()),
                              "the predictions for each state of the cause")),
      chances_(adjuster.chances(arms, static_cast<int>(labels.size()))),
      means_(adjuster.means_in_arms(outcomes, is_rate, arms, static_cast<int>(labels.size()))) {
  const std::vector<std::uint32_t> cases = all_cases(adjuster);
  const double units =
      std::max(count_units(adjuster, cases, context, [](std::size_t) { return true; }), 100.0);
  for (int level = 0; level < std::ssize(labels); ++level) {
    context.poll();
    shares_.push_back(
        weighted_sum(adjuster, cases,
                     [&](std::size_t index) { return arms[index] == level ? 1 : 0; }) /
        weight_of(adjuster, cases));
    // The bound of Gruber and others (2022) for an even trial, in proportion for another.
    least_chances_.push_back(2 * shares_.back() * 5 / (std::sqrt(units) * std::log(units)));
  }
}

ArmContrasts::ArmMean ArmContrasts::mean_in(std::span<const std::uint32_t> cases, int level) const {
  ArmMean mean{{level, arms_, chances_[level], least_chances_[level]}};
  const Arm& arm = mean.arm;
  const std::vector<double>& predictions = means_[level];
  mean.units =
      count_units(adjuster_, cases, context_, [&](std::size_t index) { return arm.holds(index); });
  if (mean.units == 0) return mean;
  mean.predicted =
      weighted_sum(adjuster_, cases, [&](std::size_t index) { return predictions[index]; }) /
      weight_of(adjuster_, cases);
  mean.inverse_chances = weighted_sum(adjuster_, cases, [&](std::size_t index) {
    return arm.holds(index) ? arm.inverse_chance(index) : 0;
  });
  mean.correction = weighted_sum(adjuster_, cases,
                                 [&](std::size_t index) {
                                   return arm.holds(index)
                                              ? arm.inverse_chance(index) *
                                                    (outcomes_[index] - predictions[index])
                                              : 0;
                                 }) /
                    mean.inverse_chances;
  const double first =
      outcomes_[*std::ranges::find_if(cases, [&](std::size_t index) { return arm.holds(index); })];
  mean.is_constant = std::ranges::all_of(
      cases, [&](std::size_t index) { return !arm.holds(index) || outcomes_[index] == first; });
  mean.gap = find_gap(adjuster_, cases, arm, context_);
  return mean;
}

/// The signed inverse chances, less their levels' means, are an instrument for the arm. So the
/// residuals are compared only within levels.
ArmContrasts::Correction ArmContrasts::correct_within_levels(std::span<const std::uint32_t> cases,
                                                             const ArmMean& first,
                                                             const ArmMean& second) const {
  const Reservation memory = context_.reserve(28.0 * adjuster_.size(), "adjusting for the columns");
  std::vector<std::uint32_t> held;
  std::vector<double> instrument(adjuster_.size());
  std::vector<double> in_first(adjuster_.size());
  std::vector<double> residuals(adjuster_.size());
  for (const std::uint32_t index : cases) {
    const ArmMean& side = first.arm.holds(index) ? first : second;
    if (!side.arm.holds(index)) continue;
    held.push_back(index);
    in_first[index] = &side == &first ? 1 : 0;
    instrument[index] =
        (2 * in_first[index] - 1) * side.arm.inverse_chance(index) / side.inverse_chances;
    residuals[index] = outcomes_[index] - means_[side.arm.level][index];
  }
  const double levels = adjuster_.remove_level_means(held, instrument);
  adjuster_.remove_level_means(held, in_first);
  adjuster_.remove_level_means(held, residuals);
  const auto with_instrument = [&](const std::vector<double>& values) {
    return weighted_sum(adjuster_, held,
                        [&](std::size_t index) { return instrument[index] * values[index]; });
  };
  Correction correction{.share = with_instrument(in_first)};
  if (!(correction.share > 0)) return correction;
  correction.difference = with_instrument(residuals) / correction.share;
  const double scale = freedom_factor(adjuster_, held, levels, context_) / correction.share;
  for (const std::uint32_t index : held)
    residuals[index] =
        scale * instrument[index] * (residuals[index] - correction.difference * in_first[index]);
  correction.influences = std::move(residuals);
  return correction;
}

/// A small arm often holds none of the rare values that make up much of a skewed mean. Its mean and
/// its variance are then both too low. n units have seen little of the outermost nth of their
/// distribution, so there the large arm's residuals r stand in, as far as they exceed the small
/// one's extreme e:
///
///     variance = (1 / n - 1 / N)  sum over those of (r^2 - e^2) / N
///
/// If far more of them exceed it than chance explains, the arms differ in spread, and nothing is
/// borrowed.
std::array<double, 2> ArmContrasts::variances_of_missed_tails(std::span<const std::uint32_t> cases,
                                                              const ArmMean& small,
                                                              const ArmMean& large) const {
  // A sample misses that many nths once in a thousand times.
  constexpr double most_missed_nths = 7;
  const auto for_each_residual = [&](const ArmMean& side, const auto& visit) {
    for_each_unit(adjuster_, cases, context_, [&](auto unit, double copies) {
      double weight = 0;
      double sum = 0;
      for (const std::uint32_t index : unit) {
        if (!side.arm.holds(index)) continue;
        weight += adjuster_.weight(index);
        sum += adjuster_.weight(index) * (outcomes_[index] - means_[side.arm.level][index]);
      }
      if (weight > 0) visit(sum / weight - side.correction, copies);
    });
  };
  std::array<double, 2> extremes{};
  for_each_residual(small, [&](double residual, double /*copies*/) {
    extremes = {std::max(extremes[0], -residual), std::max(extremes[1], residual)};
  });
  const Reservation memory =
      context_.reserve(32.0 * static_cast<double>(cases.size()), "the outcome's tails");
  std::array<std::vector<std::pair<double, double>>, 2> beyond;
  std::array<double, 2> counts{};
  for_each_residual(large, [&](double residual, double copies) {
    const int end = residual > 0 ? 1 : 0;
    if (std::abs(residual) <= extremes[end]) return;
    beyond[end].emplace_back(residual * residual - extremes[end] * extremes[end], copies);
    counts[end] += copies;
  });
  std::array<double, 2> variances{};
  for (const int end : {0, 1}) {
    double room = large.units / small.units;
    if (counts[end] > most_missed_nths * room) continue;
    cancellable_sort(beyond[end], std::greater(), context_);
    for (const auto& [excess, copies] : beyond[end]) {
      variances[end] += std::min(copies, room) * excess;
      room -= std::min(copies, room);
    }
    variances[end] *= (1 / small.units - 1 / large.units) / large.units;
  }
  return variances;
}

Finding ArmContrasts::estimate(std::span<const std::uint32_t> cases, int arm, int versus) const {
  const std::array<ArmMean, 2> sides{mean_in(cases, arm), mean_in(cases, versus)};
  const double weight = weight_of(adjuster_, cases);
  Finding finding;
  finding.estimate.overlap =
      weighted_sum(adjuster_, cases,
                   [&](std::size_t index) {
                     return std::ranges::all_of(
                                sides,
                                [&](const ArmMean& side) {
                                  const double chance = side.arm.chances[index];
                                  return chance >=
                                             least_relative_chance * shares_[side.arm.level] &&
                                         (chance >= side.gap.highest_chance ||
                                          side.gap.share * side.units < telling_units) &&
                                         side.units > 0;
                                })
                                ? 1
                                : 0;
                   }) /
      weight;
  for (const ArmMean& side : sides) {
    const std::string label = quote(labels_[side.arm.level]);
    if (side.units < 2) {
      finding.obstacle = fmt::format("fewer than two independent rows have {}", label);
    } else if (side.gap.share > most_gap_share && side.gap.share * side.units > telling_units) {
      finding.obstacle = fmt::format(
          "{:.0f}% of the rows hardly ever have {}, above all those with {}", 100 * side.gap.share,
          label, describe_gap(adjuster_, cases, side.arm, side.gap, context_));
    }
    if (!finding.obstacle.empty()) return finding;
  }

  const Correction correction = adjuster_.has_levels()
                                    ? correct_within_levels(cases, sides[0], sides[1])
                                    : Correction{sides[0].correction - sides[1].correction};
  if (!(correction.share >= least_free_variance)) return {{}, hardly_varies};
  finding.estimate.overlap *= correction.share < 0.5 ? 2 * correction.share : 1;
  const auto influence = [&](const ArmMean& side, std::size_t index) {
    const double prediction = means_[side.arm.level][index];
    const double own = (prediction - side.predicted) / weight;
    if (!side.arm.holds(index) || !correction.influences.empty()) return own;
    return own + (outcomes_[index] - prediction - side.correction) *
                     side.arm.inverse_chance(index) / side.inverse_chances *
                     std::sqrt(side.units / (side.units - 1));
  };
  const double mean =
      weighted_sum(adjuster_, cases, [&](std::size_t index) { return outcomes_[index]; }) / weight;
  const double variance =
      weighted_sum(adjuster_, cases,
                   [&](std::size_t index) { return std::pow(outcomes_[index] - mean, 2); }) /
      weight;
  const double effect = sides[0].predicted - sides[1].predicted + correction.difference;
  std::array<double, 2> further_variances{};
  if (!is_rate_ && sides[0].units < sides[1].units) {
    further_variances = variances_of_missed_tails(cases, sides[0], sides[1]);
  } else if (!is_rate_) {
    further_variances = variances_of_missed_tails(cases, sides[1], sides[0]);
    std::ranges::reverse(further_variances);
  }
  for (const ArmMean& side : sides) {
    // A gap's mean may be off by as much as one row's value. An arm without an event has not shown
    // that there are none, so it counts as having had one (Agresti and Caffo, 2000). For a number
    // that never varies, the event is a row like those of the other arm.
    const double event = is_rate_ ? 1 : side.is_constant ? effect : 0;
    for (double& further : further_variances)
      further += variance * side.gap.share * side.gap.share + std::pow(event / (side.units + 2), 2);
  }
  sum_errors(adjuster_, cases, context_, [&](std::size_t index) {
    return influence(sides[0], index) - influence(sides[1], index) +
           (correction.influences.empty() ? 0 : correction.influences[index]);
  }).conclude(effect, further_variances, finding.estimate);
  if (is_rate_) {
    finding.estimate.lower = std::max(finding.estimate.lower, -1.0);
    finding.estimate.upper = std::min(finding.estimate.upper, 1.0);
  }
  return finding;
}

Slopes::Slopes(Adjuster& adjuster, std::span<const double> causes, std::span<const double> outcomes,
               bool is_rate, Context& context)
    : adjuster_(adjuster), causes_(causes), context_(context) {
  const auto residuals = [&](std::span<const double> values, bool are_rates) {
    std::vector<double> left = adjuster.means(values, are_rates);
    std::ranges::transform(values, left, left.begin(), std::minus());
    return left;
  };
  const std::vector<std::uint32_t> cases = all_cases(adjuster);
  // In this order, both fits that the estimate rests on get the products that either needs.
  std::vector<double> rest = residuals(outcomes, is_rate);
  cause_residuals_ = residuals(causes, false);
  const double squares = weighted_sum(
      adjuster, cases, [&](std::size_t index) { return std::pow(cause_residuals_[index], 2); });
  if (squares > 0)
    first_slope_ =
        weighted_sum(adjuster, cases,
                     [&](std::size_t index) { return cause_residuals_[index] * rest[index]; }) /
        squares;
  std::ranges::transform(outcomes, causes, rest.begin(), [&](double outcome, double cause) {
    return outcome - first_slope_ * cause;
  });
  outcome_residuals_ = residuals(rest, false);
}

Finding Slopes::estimate(std::span<const std::uint32_t> cases) const {
  const double weight = weight_of(adjuster_, cases);
  const auto centred = [&](std::span<const double> values) {
    const double mean =
        weighted_sum(adjuster_, cases, [&](std::size_t index) { return values[index]; }) / weight;
    return [values, mean](std::size_t index) { return values[index] - mean; };
  };
  const auto cause = centred(causes_);
  std::vector<double> cause_residuals = cause_residuals_;
  std::vector<double> outcome_residuals = outcome_residuals_;
  const double levels = adjuster_.remove_level_means(cases, cause_residuals);
  adjuster_.remove_level_means(cases, outcome_residuals);
  const auto free_cause = centred(cause_residuals);
  const auto rest = centred(outcome_residuals);
  const double free_squares = weighted_sum(
      adjuster_, cases, [&](std::size_t index) { return std::pow(free_cause(index), 2); });
  const double squares =
      weighted_sum(adjuster_, cases, [&](std::size_t index) { return std::pow(cause(index), 2); });
  const double units = count_units(adjuster_, cases, context_, [](std::size_t) { return true; });
  Finding finding;
  const bool varies = std::ranges::any_of(
      cases, [&](std::size_t index) { return causes_[index] != causes_[cases.front()]; });
  finding.estimate.overlap = varies ? std::min(free_squares / squares, 1.0) : 0;
  if (units < 3) {
    finding.obstacle = "there are fewer than three independent rows";
  } else if (!(finding.estimate.overlap >= least_free_variance)) {
    finding.obstacle = hardly_varies;
  }
  if (!finding.obstacle.empty()) return finding;
  const double step =
      weighted_sum(adjuster_, cases,
                   [&](std::size_t index) { return free_cause(index) * rest(index); }) /
      free_squares;
  const double scale = freedom_factor(adjuster_, cases, levels, context_) / free_squares;
  sum_errors(adjuster_, cases, context_, [&](std::size_t index) {
    return scale * free_cause(index) * (rest(index) - step * free_cause(index));
  }).conclude(first_slope_ + step, {}, finding.estimate);
  return finding;
}

}  // namespace bayes
