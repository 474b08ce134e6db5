#include "regression/training/parts.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

/// The steps in a new forest's largest leaf. The errors of rounding cancel over many trees, most
/// leaves are stored in one byte, and later rows have room to move them.
constexpr double steps_in_largest_leaf = 2000;

void add_scaled(std::vector<double>& sum, const std::vector<double>& addend, double weight) {
  sum.resize(std::max(sum.size(), addend.size()));
  for (std::size_t index = 0; index < addend.size(); ++index) sum[index] += weight * addend[index];
}

void add_forest(Forest& sum, const Forest& forest, double weight) {
  std::vector<float> values;
  values.reserve(sum.leaves.size() + forest.leaves.size());
  for (const int leaf : sum.leaves) values.push_back(static_cast<float>(leaf * sum.step));
  for (const int leaf : forest.leaves)
    values.push_back(static_cast<float>(leaf * forest.step * weight));
  set_leaves(sum, values);
  for (const auto member : {&Forest::features, &Forest::cuts, &Forest::covers})
    (sum.*member).insert((sum.*member).end(), (forest.*member).begin(), (forest.*member).end());
}

}  // namespace

void set_leaves(Forest& forest, std::span<const float> values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  forest.step = largest / steps_in_largest_leaf;
  const double per_step = largest > 0 ? 1 / forest.step : 0;
  forest.leaves.resize(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double steps = values[index] * per_step;
    forest.leaves[index] = static_cast<int>(steps + std::copysign(0.5, steps));
  }
}

void add_part(RegressionPart& sum, const RegressionPart& part, double weight) {
  if (weight == 0) return;
  add_scaled(sum.intercepts, part.intercepts, weight);
  sum.terms.resize(std::max(sum.terms.size(), part.terms.size()));
  for (std::size_t feature = 0; feature < part.terms.size(); ++feature)
    add_scaled(sum.terms[feature], part.terms[feature], weight);
  for (const Forest& forest : part.forests) {
    auto alike = std::ranges::find(sum.forests, forest.depth, &Forest::depth);
    if (alike == sum.forests.end()) alike = sum.forests.insert(alike, {.depth = forest.depth});
    add_forest(*alike, forest, weight);
  }
}

void drop_unused_cuts(Regression& regression) {
  const auto for_each_question = [&](const auto& visit) {
    const auto in_part = [&](RegressionPart& part) {
      for (Forest& forest : part.forests) {
        for (std::size_t index = 0; index < forest.cuts.size(); ++index)
          visit(forest.features[index], forest.cuts[index]);
      }
    };
    std::ranges::for_each(regression.parts, in_part);
    if (regression.spread) in_part(regression.spread->log_scale);
  };
  constexpr int unused = -1;
  std::vector<std::vector<int>> places;
  places.reserve(regression.features.size());
  for (const Feature& feature : regression.features)
    places.emplace_back(feature.cuts.size(), unused);
  for_each_question([&](int feature, int cut) { places[feature][cut] = 0; });
  for (std::size_t feature = 0; feature < places.size(); ++feature) {
    std::vector<double>& cuts = regression.features[feature].cuts;
    int kept = 0;
    for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
      if (places[feature][cut] == unused) continue;
      cuts[kept] = cuts[cut];
      places[feature][cut] = kept++;
    }
    cuts.resize(kept);
  }
  for_each_question([&](int feature, int& cut) { cut = places[feature][cut]; });
}

}  // namespace bayes
