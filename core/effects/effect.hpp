#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/raw_table.hpp"

// Answers that come from rows and no model: the effect of a cause (this file), why a mean moved
// (change.hpp), whether rows still follow a model (drift.hpp), and independence without bins
// (residual_test.hpp).
//
// An effect is estimated from two regressions on the confounders x, each applied only to rows that
// it has not seen (adjuster.hpp; Chernozhukov and others, 2018). With m(a, x) for the outcome's
// mean in the arm a and e(a, x) for the chance of that arm, the mean outcome under a is the mean
// over all rows of
//
//     m(a, x) + [the row is in a] (y - m(a, x)) / e(a, x)       (Robins, Rotnitzky and Zhao, 1994)
//
// with the inverse chances scaled to a mean of 1. Its bias is the product of the two regressions'
// errors, so it is small if either is good. For a numeric cause a, with y = effect a + g(x) + noise
// (Robinson, 1988),
//
//     effect = sum of (a - E[a | x]) (y - E[y | x])  /  sum of (a - E[a | x])^2
//
// One Newton step with g, learned under that estimate, removes the bias from the square of one
// error.
//
// A confounder with many levels is also adjusted for by its levels' means (level_means.hpp).
// design.hpp finds the units in which a cause was assigned.
//
// The standard error comes from the spread of these terms, summed within each entity. Rows that no
// row of an arm resembles (overlap.hpp) rest on m alone, so they widen the interval, or void the
// estimate. A small arm borrows the tails that it may have missed from the other one.

namespace bayes {

/// Positions of columns.
struct EffectRequest {
  int cause;
  int outcome;
  std::optional<std::string> state;
  std::vector<int> confounders;
  std::optional<int> by;
  std::uint64_t seed;
};

struct EffectEstimate {
  /// Nothing where the rows cannot tell. The interval is then unbounded.
  std::optional<double> effect{};
  double lower = -HUGE_VAL;
  double upper = HUGE_VAL;
  std::optional<double> p_value{};
  double overlap = 0;
};

struct SegmentEffect {
  std::optional<std::string> segment;
  /// Nothing for a numeric cause.
  std::optional<std::string> cause_state;
  std::optional<std::string> versus;
  EffectEstimate estimate;
};

/// Warns of each effect that the rows cannot tell, and throws `unsupported` if that is all of them.
std::vector<SegmentEffect> estimate_effects(const RawTable& table, const EffectRequest& request,
                                            Context& context);

}  // namespace bayes
