#include "learning/discovery/model_score.hpp"

#include <gtest/gtest.h>

#include "parameters/fixtures.hpp"

namespace bayes::testing {
namespace {

std::shared_ptr<const Network> even_pair() {
  return std::make_shared<Network>(
      std::vector<Node>{{category("a", 2), {}, Table{{0.5, 0.5}}},
                        {category("b", 2), {0}, Table{{0.5, 0.5, 0.5, 0.5}}}});
}

double log_beta(double first, double second) {
  return std::lgamma(first) + std::lgamma(second) - std::lgamma(first + second);
}

TEST(ModelScore, UsesTheLikelihoodOfTheObservedValues) {
  TestContext context;
  const Dataset data = dataset_of(
      {2, 2}, {{{0, 0}, 30}, {{0, 1}, 10}, {{1, 0}, 15}, {{1, 1}, 45}, {{0, unobserved}, 100}},
      context);
  const double fit =
      140 * std::log(0.7) + 60 * std::log(0.3) + 75 * std::log(0.75) + 25 * std::log(0.25);
  EXPECT_NEAR(score_network(even_pair(), data, {.kind = Score::loglik}, context), fit, 1e-6);
  EXPECT_NEAR(score_network(even_pair(), data, {.kind = Score::aic}, context), fit - 3, 1e-6);
  EXPECT_NEAR(score_network(even_pair(), data, {.kind = Score::bic}, context),
              fit - 1.5 * std::log(200), 1e-6);
}

TEST(ModelScore, BayesianScoresApproachTheExactMarginalLikelihood) {
  TestContext context;
  constexpr int nulls = 60;
  const Dataset data = dataset_of(
      {2, 2}, {{{0, 0}, 60}, {{0, 1}, 20}, {{1, 0}, 30}, {{1, 1}, 90}, {{unobserved, 1}, nulls}},
      context);
  // With 4 imagined rows, summed over how many of the NULLs are a's first state.
  double marginal = 0;
  for (int first = 0; first <= nulls; ++first) {
    const int second = nulls - first;
    marginal += std::exp(-std::log(nulls + 1) - log_beta(first + 1, second + 1) +
                         log_beta(82 + first, 122 + second) - log_beta(2, 2) +
                         log_beta(61, 21 + first) + log_beta(31, 91 + second));
  }
  EXPECT_NEAR(gaussian_approximation(even_pair(), data, 4, context), std::log(marginal), 0.02);
  EXPECT_NEAR(score_network(even_pair(), data, {.kind = Score::bdeu, .sample_size = 4}, context),
              std::log(marginal), 0.4);
}

TEST(ModelScore, GaussianApproximationOfCompleteRowsIsNearBdeu) {
  TestContext context;
  Random random(1);
  const auto truth = std::make_shared<Network>(random_network({.max_parents = 1}, random));
  const Dataset data = sample_rows(*truth, 20'000, 0, random, context);
  EXPECT_NEAR(gaussian_approximation(truth, data, 10, context),
              score_network(truth, data, {.kind = Score::bdeu, .sample_size = 10}, context), 0.1);
}

}  // namespace
}  // namespace bayes::testing
