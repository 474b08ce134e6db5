#pragma once

#include <span>
#include <vector>

#include "schema/variable.hpp"

// How the finite values of a bin lie, as a distribution function with jumps: some weight sits on
// each knot, and the rest is spread evenly between neighbouring ones. `grain` is the step between
// the values of the type, or 0.

namespace bayes {

struct Knot {
  double value = 0;
  double weight = 0;
  /// Strictly between the previous knot and this one.
  double weight_before = 0;
};

/// Ascending by value.
using Knots = std::vector<Knot>;

double total_weight(const Knots& knots);

/// `weight` is the bin's, for a summary that does not record it.
Knots knots_of(const BinSummary& bin, double grain, double weight = 1);

/// The weight of the values below `end`. A whole number or day reaches up to the next.
double weight_below(const Knots& knots, double end, double grain);

/// The values from `low` up to but excluding `high`.
Knots knots_within(const Knots& knots, double low, double high, double grain);

/// The sum of two distributions.
Knots merge_knots(const Knots& first, const Knots& second, double grain);

double mean_of(const Knots& knots);

/// The least value up to which that share of the weight lies. There is a knot.
double value_at_share(const Knots& knots, double share);

/// Keeps the few knots that describe them best: each eighth of the weight, and then those where a
/// straight line is farthest off, in share or in area. So outliers, gaps and frequent values stay.
BinSummary summarise_knots(const Knots& knots, double mean);

}  // namespace bayes
