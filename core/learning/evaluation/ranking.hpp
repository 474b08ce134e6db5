#pragma once

#include <vector>

#include "base/context.hpp"

// How well a probability ranks the rows that have a state above those that do not.

namespace bayes {

struct RankedRow {
  double probability;
  double weight;
  bool is_positive;
};

/// The rows at or above one probability.
struct RankingPoint {
  double threshold;
  double positives;
  double negatives;

  double flagged() const { return positives + negatives; }
  double precision() const { return positives / flagged(); }
};

/// A point for each distinct probability, from the highest down. Those that differ only by rounding
/// are one.
std::vector<RankingPoint> ranking_curve(std::vector<RankedRow> rows, Context& context);

// Both are NaN unless some rows have the state and some lack it.
double area_under_roc(const std::vector<RankingPoint>& curve);
/// The mean, over the positive rows, of the precision at their own probability.
double average_precision(const std::vector<RankingPoint>& curve);

/// About `count` of the points, with the last among them. They are evenly spread over the share of
/// the rows flagged and the share of the positives found together, so a rare state has many points
/// where its rows are.
std::vector<RankingPoint> thinned(const std::vector<RankingPoint>& curve, int count);

}  // namespace bayes
