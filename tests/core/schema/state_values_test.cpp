#include "schema/state_values.hpp"

#include <cmath>

#include <gtest/gtest.h>

namespace bayes {
namespace {

Variable three_bins(ValueType type = ValueType::real) {
  return {.name = "x",
          .domain = {"low", "middle", "high"},
          .codec = {
              .coding = Coding::binned,
              .type = type,
              .cuts = {10, 30},
              .bins = {{7, {5, 7, 9}}, {14, {10, 10, 10, 20, 29}}, {60, {30, 40, 50, 60, 1029}}}}};
}

TEST(StateValues, ANumberCountsByItsBinsWidth) {
  const Variable real = three_bins();
  EXPECT_DOUBLE_EQ(log_share_of_state(real, 0, 6), -std::log(5));
  EXPECT_DOUBLE_EQ(log_share_of_state(real, 1, 12), -std::log(20));
  EXPECT_DOUBLE_EQ(log_share_of_state(real, 2, 1029), -std::log(999));
  EXPECT_DOUBLE_EQ(log_share_of_state(three_bins(ValueType::integer), 2, 1029), -std::log(1000));
  EXPECT_EQ(log_share_of_state(real, 1, NAN), 0);
  EXPECT_EQ(log_rarity_in_state(real, 1, 12), 0);
}

TEST(StateValues, DensityFallsBeyondTheTrainingRangeAndStaysFinite) {
  const Variable variable = three_bins();
  double previous = log_share_of_state(variable, 0, 5);
  for (const double number : {4.9, 0.0, -1e3, -1e300, -HUGE_VAL}) {
    const double density = log_share_of_state(variable, 0, number);
    EXPECT_LT(density, previous);
    EXPECT_TRUE(std::isfinite(density));
    previous = density;
  }
}

TEST(StateValues, AnInfinitySeenInTrainingIsNotWild) {
  Variable variable = three_bins();
  variable.codec.bins[2].infinite_share = 0.25;
  EXPECT_DOUBLE_EQ(log_share_of_state(variable, 2, HUGE_VAL), std::log(0.25));
  EXPECT_DOUBLE_EQ(log_share_of_state(variable, 2, 50), std::log(0.75 / 999));
}

TEST(StateValues, AnUnseenValueIsRarerThanEachPooledOne) {
  Variable city{.name = "city",
                .domain = {"a", "b", "other"},
                .codec = {.pooled_values = {"c", "d", "e", "f"}}};
  city.domain.pooled_state = 2;
  const std::vector probabilities{0.1, 0.3, 0.6};
  EXPECT_DOUBLE_EQ(log_share_of_state(city, 2, NAN), -std::log(4));
  EXPECT_DOUBLE_EQ(log_unseen_probability(city, probabilities, 99), std::log(0.1 / 100 / 1000));
  EXPECT_DOUBLE_EQ(log_unseen_probability(city, std::vector{0.5, 0.3, 0.2}, 99),
                   std::log(0.05 / 100 / 1000));
  EXPECT_EQ(likeliest_ordinary_state(city, probabilities), 1);
  EXPECT_EQ(likeliest_ordinary_state(city, std::vector{0.0, 0.0, 1.0}), unobserved);
}

TEST(StateValues, DrawsKeepTiesAndTheMeanOfALongTail) {
  const Variable variable = three_bins();
  Random random(1);
  constexpr int draws = 200'000;
  double ties = 0;
  double sum = 0;
  for (int draw = 0; draw < draws; ++draw) {
    ties += draw_number(variable, 1, random) == 10 ? 1 : 0;
    const double number = draw_number(variable, 2, random);
    ASSERT_TRUE(number >= 30 && number <= 1029);
    sum += number;
  }
  EXPECT_NEAR(ties / draws, 0.5, 0.03);
  EXPECT_NEAR(sum / draws, 60, 1);
}

TEST(StateValues, DrawsHaveTheDecimalsOfTheTrainingValues) {
  Variable price = three_bins();
  price.codec.bins[0] = {7, {4.99, 7.5, 9.25}};
  Random random(3);
  for (int draw = 0; draw < 100; ++draw) {
    EXPECT_LE(format_value(draw_number(price, 0, random), ValueType::real).size(), 4);
  }
}

TEST(StateValues, DrawsStayInTheAllowedRange) {
  const Variable variable = three_bins(ValueType::integer);
  Random random(2);
  for (int draw = 0; draw < 200; ++draw) {
    const double inside = draw_number(variable, 1, random, {11.5, 14});
    EXPECT_TRUE(inside == 12 || inside == 13 || inside == 14) << inside;
    EXPECT_GE(draw_number(variable, 2, random, {.low = 5000}), 5000);
    EXPECT_EQ(draw_number(variable, 1, random, {17, 17}), 17);
  }
}

}  // namespace
}  // namespace bayes
