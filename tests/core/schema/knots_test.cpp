#include "schema/knots.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "base/random.hpp"

namespace bayes {
namespace {

Knots knots_at(std::vector<double> values) {
  std::ranges::sort(values);
  Knots knots;
  for (const double value : values) {
    if (knots.empty() || knots.back().value < value) knots.push_back({value});
    ++knots.back().weight;
  }
  return knots;
}

Knots summarised(const std::vector<double>& values) {
  const Knots all = knots_at(values);
  return knots_of(summarise_knots(all, mean_of(all)), 0);
}

/// Skewed, with a frequent value and one outlier.
std::vector<double> awkward_values(int seed) {
  Random random(seed);
  std::vector<double> values{1e9};
  for (int row = 0; row < 3000; ++row)
    values.push_back(row % 5 == 0 ? 7 : std::exp((1 + seed % 5) * random.uniform()));
  return values;
}

double count_below(const std::vector<double>& values, double end) {
  return static_cast<double>(
      std::ranges::count_if(values, [&](double value) { return value < end; }));
}

TEST(Knots, ASummaryIsSmallAndCloseToItsValues) {
  for (int seed = 0; seed < 10; ++seed) {
    const std::vector<double> values = awkward_values(seed);
    const Knots knots = summarised(values);
    EXPECT_LE(knots.size(), 40);
    EXPECT_NEAR(total_weight(knots), 3001, 1e-6);
    EXPECT_NEAR(weight_below(knots, 1e6, 0), 3000, 0.01);
    for (const double end : {1.5, 2.5, 7.0, 7.001, 20.0}) {
      EXPECT_NEAR(weight_below(knots, end, 0), count_below(values, end), 60) << seed << " " << end;
    }
  }
}

TEST(Knots, MergingAddsAndCuttingDivides) {
  for (int seed = 0; seed < 10; ++seed) {
    const Knots first = summarised(awkward_values(seed));
    const Knots second = summarised(awkward_values(seed + 1));
    const Knots both = merge_knots(first, second, 0);
    for (const double end : {1.5, 7.0, 7.001, 20.0, 2e9}) {
      const double below = weight_below(both, end, 0);
      EXPECT_NEAR(below, weight_below(first, end, 0) + weight_below(second, end, 0), 1e-6);
      EXPECT_NEAR(total_weight(knots_within(both, -HUGE_VAL, end, 0)), below, 1e-6);
      EXPECT_NEAR(total_weight(knots_within(both, end, HUGE_VAL, 0)), 6002 - below, 1e-6);
    }
  }
}

}  // namespace
}  // namespace bayes
