// Regressions are learned from known functions, and must come close to them.

#include <algorithm>
#include <numeric>

#include <gtest/gtest.h>

#include "regression/drawn_cases.hpp"
#include "regression/residuals.hpp"
#include "regression/training/refresh.hpp"
#include "regression/training/stacking.hpp"
#include "support/test_context.hpp"

namespace bayes::testing {
namespace {

using Truth = std::function<double(const Inputs&)>;

double straight(const Inputs& x) {
  return 4 * x[0] - 3 * x[1] + (x[3] == 2 ? 1 : 0);
}
double checkered(const Inputs& x) {
  return (x[0] > 0.5) == (x[1] > 0.3) ? 2 : -2;
}
double compounding(const Inputs& x) {
  return std::exp(3 * x[0] + 2 * x[1] + x[2]);
}

Population numbers_around(const Truth& truth, double deviation) {
  return {[=](const Inputs& x, Random& random) { return truth(x) + deviation * noise(random); }};
}

Population events_with_log_odds(const Truth& truth) {
  return {[=](const Inputs& x, Random& random) {
            return random.uniform() * (1 + std::exp(-truth(x))) < 1 ? 1.0 : 0.0;
          },
          2};
}

TEST(FitRegression, FindsSumsInteractionsAndProducts) {
  TestContext context;
  const auto distance = [&](const Truth& truth, const Population& population) {
    return distance_from(truth, population.learn(3000, context), population, context);
  };
  // Least squares on the true terms is off by the root of 8 / 3000, which is 0.05.
  EXPECT_LT(distance(straight, numbers_around(straight, 1)), 0.1);
  EXPECT_LT(distance(checkered, numbers_around(checkered, 1)), 0.45);
  EXPECT_LT(distance(straight, events_with_log_odds(straight)), 0.25);
  // Its standard deviation is 45.
  EXPECT_LT(distance(compounding, numbers_around(compounding, 0.3)), 1);
}

TEST(FitRegression, LearnsNothingFromNoiseOrFromRareLevels) {
  TestContext context;
  const Truth zero = [](const Inputs&) { return 0; };
  for (Population population : {numbers_around(zero, 1), events_with_log_odds(zero)}) {
    population.levels = 700;
    EXPECT_LT(distance_from(zero, population.learn(2000, context), population, context), 0.15);
  }
}

TEST(FitRegression, TellsSeveralClassesApart) {
  TestContext context;
  for (const int classes : {3, 9}) {
    const auto class_of = [=](const Inputs& x) { return std::floor(classes * (x[0] + x[1]) / 2); };
    const Population population{[&](const Inputs& x, Random&) { return class_of(x); }, classes};
    const Regression regression = population.learn(2000, context);
    RegressionScorer scorer(regression, context);
    Random random(5);
    int right = 0;
    for (int trial = 0; trial < 500; ++trial) {
      const Inputs inputs = population.draw_inputs(random);
      const std::span<const double> scores = scorer.predict(values_of(inputs));
      right += std::ranges::max_element(scores) - scores.begin() == std::lround(class_of(inputs))
                   ? 1
                   : 0;
    }
    EXPECT_GT(right, 465) << classes;
  }
}

TEST(FitRegression, IsTheSameOnAnyNumberOfThreads) {
  for (const Population& population :
       {numbers_around(checkered, 1), events_with_log_odds(straight)}) {
    TestContext one(1);
    TestContext three(3);
    EXPECT_TRUE(population.learn(20'000, one) == population.learn(20'000, three));
  }
}

TEST(FitRegression, ContinuesATrendALittleAndNoFurther) {
  TestContext context;
  const Regression regression = numbers_around(straight, 0.1).learn(2000, context);
  RegressionScorer scorer(regression, context);
  const auto at = [&](double first) {
    return scorer.predict(values_of({first, 0.5, 0.5, 0})).front();
  };
  EXPECT_NEAR(at(1.2), 4 * 1.2 - 1.5, 0.1);
  for (const double wild : {1e3, 1e300, HUGE_VAL}) EXPECT_NEAR(at(wild), 4 * 1.25 - 1.5, 0.15);
}

TEST(FitRegression, GivesIntervalsWhoseWidthFollowsTheRow) {
  TestContext context;
  const Population population{[](const Inputs& x, Random& random) {
    return x[0] + (x[1] < 0.5 ? 0.1 : 1) * noise(random);
  }};
  const Regression regression = population.learn(4000, context);
  RegressionScorer scorer(regression, context);
  Random random(6);
  for (const double second : {0.25, 0.75}) {
    int covered = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const Inputs inputs{random.uniform(), second, random.uniform(), 1};
      const std::vector<InputValue> values = values_of(inputs);
      const double error = population.draw_target(inputs, random) - scorer.predict(values).front();
      const double share =
          share_below(regression.spread.value().residuals, error / scorer.error_scale(context));
      covered += share > 0.05 && share < 0.95 ? 1 : 0;
    }
    EXPECT_NEAR(covered, 900, 55) << second;
  }
}

TEST(FitStack, FindsTheLeastSquaresWeightsThatAreNotNegative) {
  TestContext context;
  Random random(7);
  Stack stack{.loss = Loss::squared, .outputs = 1, .members = {{}, {}, {}}};
  for (int row = 0; row < 6400; ++row) {
    for (std::vector<float>& member : stack.members)
      member.push_back(static_cast<float>(noise(random)));
    stack.targets.push_back(0.7F * stack.members[0].back() + 0.2F * stack.members[1].back() -
                            0.1F * stack.members[2].back());
  }
  stack.weights.assign(6400, 1);
  stack.base.assign(6400, 0);
  const std::vector<double> weights = fit_stack(stack, std::vector{0.3, 0.3, 0.3}, 1, context);
  EXPECT_NEAR(weights[0], 0.7, 0.005);
  EXPECT_NEAR(weights[1], 0.2, 0.005);
  EXPECT_EQ(weights[2], 0);
}

void add_batches(Regression& regression, const Population& population, int batches,
                 std::size_t size, double decay, Context& context) {
  for (int batch = 0; batch < batches; ++batch) {
    PastCases past{population.cases(4000, 5000 + batch, 1),
                   decay,
                   {{}, {}, {}, std::vector(population.levels, 1.0 / population.levels)}};
    std::ranges::fill(past.stand_ins.weights, decay * regression.evidence / 4000);
    refresh(regression, population.cases(size, 100 + batch, 1), past, batch, context);
  }
}

TEST(Refresh, ManySmallBatchesImproveAFit) {
  TestContext context;
  for (const Truth truth : {straight, checkered}) {
    const Population population = events_with_log_odds(truth);
    Regression regression = population.learn(500, context);
    const double before = distance_from(truth, regression, population, context);
    add_batches(regression, population, 50, 100, 1, context);
    EXPECT_LT(distance_from(truth, regression, population, context), 0.85 * before);
    EXPECT_NEAR(regression.evidence, 5500, 1e-6);
  }
}

TEST(Refresh, FollowsAChangeAsFarAsItsWeightGoes) {
  TestContext context;
  const Regression learned = numbers_around(checkered, 1).learn(4000, context);
  const Truth shifted = [](const Inputs& x) { return checkered(x) + 2; };
  const Population later = numbers_around(shifted, 1);
  Regression regression = learned;
  add_batches(regression, later, 1, 1000, 1, context);
  const Truth mean_of_both = [](const Inputs& x) { return checkered(x) + 2 * 0.2; };
  EXPECT_LT(distance_from(mean_of_both, regression, later, context), 0.45);
  EXPECT_NEAR(distance_from(shifted, regression, later, context), 1.65, 0.1);
  add_batches(regression, later, 20, 400, 0.6, context);
  EXPECT_LT(distance_from(shifted, regression, later, context), 0.55);
}

}  // namespace
}  // namespace bayes::testing
