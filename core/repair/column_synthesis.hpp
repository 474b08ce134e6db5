#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "learning/columns/cross_fitting.hpp"
#include "repair/disclosure.hpp"

// The ways to draw one input of a synthetic row given those before it.

namespace bayes {

/// Some rows that are being made.
struct SyntheticBatch {
  /// It has all inputs; those that have not been drawn yet are NaN.
  Cases cases;
  /// The fold whose regressions and donors it uses.
  std::size_t fold;
  Random random;
};

/// What a method may know of its input. It learns from `cases`, in which the input's values are
/// those that may be shown.
struct SynthesisTask {
  const Cases& cases;
  int input;
  /// Some of those that are drawn before it.
  std::vector<int> predictors{};

  /// It has no seed, since the synthesis' own one only drives the draws.
  CrossFit fit(std::span<const double> targets, bool are_classes, Context& context) const {
    return cross_fit(cases, predictors, targets, are_classes, 0, context);
  }
};

/// For a value that the rules allow.
inline constexpr int most_draw_attempts = 10;

class InputSynthesizer {
 public:
  virtual ~InputSynthesizer() = default;

  /// Writes the input's value in each row. `ranges` is empty, or has what the rules allow in each.
  /// Any thread.
  virtual void draw(SyntheticBatch& batch, std::span<const NumberRange> ranges,
                    Context& context) const = 0;
};

/// Draws from the chances that a regression gives. With too many values for that, it takes the
/// value of a real row, mostly one that agrees in the input `beside`, if that is not negative.
std::unique_ptr<InputSynthesizer> category_synthesizer(const SynthesisTask& task, int beside,
                                                       Context& context);

/// Predictive mean matching (Little, 1988): a real row whose held-out prediction is near this row's
/// gives its value if that is common, and else its error. So point masses, round numbers and skew
/// all carry over. `base`, unless negative, is an earlier input from which this one is better
/// predicted as a difference. `disclosure` must outlive the result, and have a range.
std::unique_ptr<InputSynthesizer> number_synthesizer(const SynthesisTask& task, int base,
                                                     const Disclosure& disclosure,
                                                     const Precision& precision, Context& context);

}  // namespace bayes
