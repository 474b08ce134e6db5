#include "learning/evaluation/ranking.hpp"

#include <cmath>

#include "base/sort.hpp"

namespace bayes {
namespace {

constexpr double tie_scale = 0x1p42;

bool has_both(const std::vector<RankingPoint>& curve) {
  return !curve.empty() && curve.back().positives > 0 && curve.back().negatives > 0;
}

}  // namespace

std::vector<RankingPoint> ranking_curve(std::vector<RankedRow> rows, Context& context) {
  cancellable_sort(
      rows,
      [](const auto& left, const auto& right) { return left.probability > right.probability; },
      context);
  std::vector<RankingPoint> curve;
  for_each_step(rows.size(), context, [&](std::size_t index) {
    const RankedRow& row = rows[index];
    if (curve.empty()) {
      curve.emplace_back();
    } else if (std::round(row.probability * tie_scale) !=
               std::round(curve.back().threshold * tie_scale)) {
      curve.push_back(curve.back());
    }
    curve.back().threshold = row.probability;
    (row.is_positive ? curve.back().positives : curve.back().negatives) += row.weight;
  });
  return curve;
}

double area_under_roc(const std::vector<RankingPoint>& curve) {
  if (!has_both(curve)) return std::nan("");
  double area = 0;
  RankingPoint last{};
  for (const RankingPoint& point : curve) {
    area += (point.negatives - last.negatives) * (point.positives + last.positives) / 2;
    last = point;
  }
  return area / (last.positives * last.negatives);
}

double average_precision(const std::vector<RankingPoint>& curve) {
  if (!has_both(curve)) return std::nan("");
  double sum = 0;
  double found = 0;
  for (const RankingPoint& point : curve)
    sum += (point.positives - std::exchange(found, point.positives)) * point.precision();
  return sum / found;
}

std::vector<RankingPoint> thinned(const std::vector<RankingPoint>& curve, int count) {
  if (std::ssize(curve) <= count) return curve;
  const RankingPoint& all = curve.back();
  std::vector<RankingPoint> kept;
  double last_step = 0;
  for (const RankingPoint& point : curve) {
    const double flagged = point.flagged() / all.flagged();
    const double found = all.positives > 0 ? point.positives / all.positives : flagged;
    const double step = std::floor(count * (flagged + found) / 2);
    if (step > last_step || &point == &all) kept.push_back(point);
    last_step = step;
  }
  return kept;
}

}  // namespace bayes
