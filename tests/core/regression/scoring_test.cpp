// The vector kernels, against the definition in regression.hpp.

#include <algorithm>
#include <numeric>

#include <gtest/gtest.h>

#include "regression/drawn_cases.hpp"
#include "regression/residuals.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

Forest random_forest(const Regression& regression, int depth, Random& random) {
  Forest forest{.depth = depth, .step = 0.001};
  for (int tree = random.below(150); tree-- > 0;) {
    for (int level = 0; level < depth; ++level) {
      const std::size_t feature = random.below(regression.features.size());
      forest.features.push_back(static_cast<int>(feature));
      forest.cuts.push_back(
          static_cast<int>(random.below(regression.features[feature].cuts.size())));
    }
    for (int leaf = 0; leaf < 1 << depth; ++leaf) {
      forest.covers.push_back(random.below(60));
      for (int output = 0; output < regression.outputs(); ++output)
        forest.leaves.push_back(random.below(4001) - 2000);
    }
  }
  return forest;
}

Regression random_regression(int inputs, int classes, Random& random) {
  Regression regression{.low = -1e9, .high = 1e9};
  for (int index = 0; index < classes; ++index) regression.classes.push_back(std::to_string(index));
  RegressionPart part{.intercepts = std::vector<double>(regression.outputs(), 0.25)};
  for (int input = 0; input < inputs; ++input) {
    regression.inputs.push_back({std::to_string(input)});
    Feature feature{.input = input, .low = 0.1, .high = 0.9, .scaling = {0.5, 0.3}};
    feature.cuts.resize(1 + random.below(input % 2 == 0 ? 20 : max_feature_cuts));
    for (double& cut : feature.cuts) cut = random.uniform();
    std::ranges::sort(feature.cuts);
    regression.features.push_back(feature);
    std::vector<double>& slopes =
        part.terms.emplace_back(input % 3 == 0 ? 0 : regression.outputs());
    for (double& slope : slopes) slope = random.uniform() - 0.5;
  }
  for (const int depth : {1 + random.below(4), 5 + random.below(4)})
    part.forests.push_back(random_forest(regression, depth, random));
  regression.parts.push_back(part);
  return regression;
}

double score_by_definition(const Regression& regression, const Inputs& inputs, int output) {
  const RegressionPart& part = regression.parts.front();
  const auto known = [&](int input) { return std::isnan(inputs[input]) ? 0.5 : inputs[input]; };
  double score = part.intercepts[output];
  for (int input = 0; input < std::ssize(inputs); ++input) {
    if (!part.terms[input].empty())
      score += part.terms[input][output] * (std::clamp(known(input), 0.1, 0.9) - 0.5) / 0.3;
  }
  for (const Forest& forest : part.forests) {
    for (std::size_t tree = 0; tree < forest.trees(); ++tree) {
      std::size_t leaf = tree;
      for (std::size_t at = tree * forest.depth; at < (tree + 1) * forest.depth; ++at) {
        const int feature = forest.features[at];
        leaf = 2 * leaf +
               (known(feature) > regression.features[feature].cuts[forest.cuts[at]] ? 1 : 0);
      }
      score += forest.step * forest.leaves[leaf * regression.outputs() + output];
    }
  }
  return score;
}

/// Some lie on a cut, far away, or are unknown.
Inputs random_inputs(const Regression& regression, Random& random) {
  Inputs inputs;
  for (const Feature& feature : regression.features) {
    const double cut = feature.cuts[random.below(feature.cuts.size())];
    const double odd[] = {cut, std::nextafter(cut, 2), no_value, HUGE_VAL, -1e300};
    inputs.push_back(random.uniform() < 0.7 ? random.uniform() : odd[random.below(std::size(odd))]);
  }
  return inputs;
}

TEST(RegressionScorer, FollowsTheDefinitionAndItsCreditsAddUp) {
  TestContext context;
  Random random(3);
  for (const int inputs : {1, 7, 16, 17, 40, 70, 300}) {
    for (const int classes : {0, 2, 3, 7, 20}) {
      SCOPED_TRACE(std::to_string(inputs) + " inputs, classes: " + std::to_string(classes));
      const Regression regression = random_regression(inputs, classes, random);
      RegressionScorer scorer(regression, context);
      std::vector<double> bases;
      for (int row = 0; row < 8; ++row) {
        const Inputs numbers = random_inputs(regression, random);
        const std::vector<InputValue> values = values_of(numbers);
        const std::span<const double> outputs = scorer.predict(values);
        const std::span<const double> credits = scorer.credits(context);
        for (int output = 0; output < regression.outputs(); ++output) {
          ASSERT_NEAR(outputs[output], score_by_definition(regression, numbers, output), 1e-4);
          double base = outputs[output];
          for (int input = 0; input < inputs; ++input)
            base -= credits[input * outputs.size() + output];
          if (row == 0) bases.push_back(base);
          ASSERT_NEAR(base, bases[output], 1e-3);
        }
      }
    }
  }
}

TEST(Features, KnowTheCalendar) {
  const auto feature_at = [](FeatureKind kind, const char* moment) {
    return derived_value({.kind = kind}, {parse_value(moment, ValueType::timestamp).value()}, {});
  };
  EXPECT_EQ(feature_at(FeatureKind::hour, "2024-02-29 13:30"), 13.5);
  EXPECT_EQ(feature_at(FeatureKind::hour, "1969-12-31 23:00"), 23);
  EXPECT_EQ(feature_at(FeatureKind::weekday, "2024-01-01 23:59"), 0);
  EXPECT_EQ(feature_at(FeatureKind::weekday, "1969-07-20"), 6);
  EXPECT_NEAR(feature_at(FeatureKind::season, "1901-07-02"), 6, 0.05);
  EXPECT_NEAR(feature_at(FeatureKind::season, "2030-12-30"), 11.95, 0.05);
}

TEST(Residuals, AreThoseOfTheWeightedSample) {
  TestContext context;
  std::vector<WeightedValue> sample;
  // A density of 2 x on the unit interval.
  for (int step = 10'000; step > 0; --step) sample.push_back({step / 1e4, 1.0 * step});
  const std::vector<double> quantiles = residual_quantiles(sample, context);
  for (const double share : {0.01, 0.05, 0.5, 0.95}) {
    EXPECT_NEAR(residual_at(quantiles, share), std::sqrt(share), 0.002);
    EXPECT_NEAR(share_below(quantiles, residual_at(quantiles, share)), share, 1e-9);
  }
}

TEST(Covers, AreRoundedWithoutBias) {
  for (const double cover : {0.003, 1.0, 777.0, 1e9}) {
    double sum = 0;
    for (int lot = 0; lot < 1000; ++lot) sum += cover_of(cover_code(cover, (lot + 0.5) / 1000));
    EXPECT_NEAR(sum / 1000, cover, 0.001 * cover);
  }
}

}  // namespace
}  // namespace bayes::testing
