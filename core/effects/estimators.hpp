#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "effects/adjuster.hpp"
#include "effects/effect.hpp"
#include "effects/overlap.hpp"

// The two estimators of effect.hpp, each for any subset of the cases.

namespace bayes {

struct Finding {
  EffectEstimate estimate{};
  /// Why there is no effect; empty if there is one.
  std::string obstacle{};
};

class ArmContrasts {
 public:
  /// `arms` and `outcomes` are by case, and `labels` by arm. All arguments must outlive this.
  ArmContrasts(Adjuster& adjuster, std::span<const double> arms,
               std::span<const std::string> labels, std::span<const double> outcomes, bool is_rate,
               Context& context);

  Finding estimate(std::span<const std::uint32_t> cases, int arm, int versus) const;

 private:
  struct ArmMean;
  /// What the two arms' residuals add to the difference of their predictions.
  struct Correction {
    double difference = 0;
    /// By case, its part in the error; none where the arms' own corrections stand.
    std::vector<double> influences{};
    /// The share of the contrast that is left within levels.
    double share = 1;
  };

  Correction correct_within_levels(std::span<const std::uint32_t> cases, const ArmMean& first,
                                   const ArmMean& second) const;
  ArmMean mean_in(std::span<const std::uint32_t> cases, int level) const;
  /// Downwards and upwards.
  std::array<double, 2> variances_of_missed_tails(std::span<const std::uint32_t> cases,
                                                  const ArmMean& small, const ArmMean& large) const;

  const Adjuster& adjuster_;
  std::span<const double> arms_;
  std::span<const std::string> labels_;
  std::span<const double> outcomes_;
  bool is_rate_;
  Context& context_;
  Reservation memory_;
  /// By arm and case.
  std::vector<std::vector<double>> chances_;
  std::vector<std::vector<double>> means_;
  /// By arm.
  std::vector<double> shares_;
  std::vector<double> least_chances_;
};

class Slopes {
 public:
  /// `causes` and `outcomes` are by case. All arguments must outlive this.
  Slopes(Adjuster& adjuster, std::span<const double> causes, std::span<const double> outcomes,
         bool is_rate, Context& context);

  Finding estimate(std::span<const std::uint32_t> cases) const;

 private:
  const Adjuster& adjuster_;
  std::span<const double> causes_;
  Context& context_;
  /// Robinson's estimate over all cases, under which g was learned.
  double first_slope_ = 0;
  /// By case: what the confounders leave of the cause, and of the outcome less its first slope's
  /// part.
  std::vector<double> cause_residuals_;
  std::vector<double> outcome_residuals_;
};

}  // namespace bayes
