#include "schema/state_matcher.hpp"

#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.hpp"

namespace bayes {
namespace {

State state_of_text(const std::vector<std::string>& states, std::string_view value) {
  const Variable variable{"x", states};
  return StateMatcher(variable).text(value).state;
}

TEST(StateMatcher, ExactThenUniqueIgnoringCaseAndBlanks) {
  EXPECT_EQ(state_of_text({"Aa", "AA", "b"}, "AA"), 1);
  EXPECT_EQ(state_of_text({"Aa", "AA", "b"}, " Aa\t"), 0);
  EXPECT_EQ(state_of_text({"Aa", "AA", "b"}, "aa"), unobserved);
  EXPECT_EQ(state_of_text({"Aa", "AA", "b"}, "B\xC2\xA0"), 2);
  EXPECT_EQ(state_of_text({"x", "École"}, "éCOLE"), 1);
}

TEST(StateMatcher, ANumberIsAValueNotAPosition) {
  const Variable variable{"pclass", {"3", "1", "2.0"}};
  const StateMatcher matcher(variable);
  EXPECT_EQ(matcher.value(1, ValueType::integer).state, 1);
  EXPECT_EQ(matcher.text("1.0").state, 1);
  EXPECT_EQ(matcher.text("2").state, 2);
  EXPECT_TRUE(matcher.value(0, ValueType::integer).unseen());
  EXPECT_TRUE(matcher.value(1, ValueType::date).unseen());
}

TEST(StateMatcher, BooleansMatchTheirSpellings) {
  EXPECT_EQ(state_of_text({"No", "No phone", "Yes"}, "true"), 2);
  EXPECT_EQ(state_of_text({"0", "1"}, "f"), 0);
  EXPECT_EQ(state_of_text({"F", "M"}, "no"), unobserved);
  EXPECT_EQ(state_of_text({"0", "1", "2"}, "yes"), unobserved);
}

TEST(StateMatcher, BinsAreClosedOnTheLeft) {
  Variable age{.name = "age",
               .domain = {"child", "adult", "(null)"},
               .codec = {Coding::binned, ValueType::integer, {18}, {{9, {}}, {40, {}}}}};
  age.domain.null_state = 2;
  const StateMatcher matcher(age);
  EXPECT_EQ(matcher.value(17.9, ValueType::real).state, 0);
  EXPECT_EQ(matcher.text("18").state, 1);
  EXPECT_EQ(matcher.text("CHILD").state, 0);
  EXPECT_EQ(matcher.text(" ").state, 2);
  EXPECT_EQ(matcher.number_of(1), 40);
}

TEST(StateMatcher, ANewNumberHasNeighboursOnlyOnRequest) {
  const Variable late{
      .name = "late", .domain = {"0", "1", "4"}, .codec = {.type = ValueType::integer}};
  const StateMatcher matcher(late);
  const auto nearest = [&](double number) {
    return matcher.or_nearest(matcher.value(number, ValueType::real));
  };
  EXPECT_TRUE(matcher.value(5, ValueType::integer).unseen());
  EXPECT_FALSE(nearest(1).is_near);
  for (const auto& [number, state] : {std::pair{-HUGE_VAL, 0}, {2.0, 1}, {2.5, 2}, {1e300, 2}}) {
    EXPECT_EQ(nearest(number).state, state) << number;
    EXPECT_TRUE(nearest(number).is_near) << number;
  }
  EXPECT_EQ(matcher.steps_from_neighbour(nearest(10)), 3);
  EXPECT_TRUE(matcher.or_nearest(matcher.text("many")).unseen());
}

TEST(StateMatcher, CodesHaveNoNeighbours) {
  const auto has_neighbours = [](const char* name, ValueType type, int states) {
    Variable variable{.name = name, .codec = {.type = type}};
    for (int state = 0; state < states; ++state)
      variable.domain.states.push_back(std::to_string(state));
    return StateMatcher(variable).has_neighbours();
  };
  EXPECT_TRUE(has_neighbours("paid", ValueType::integer, 10));
  EXPECT_TRUE(has_neighbours("dose", ValueType::real, 30));
  EXPECT_FALSE(has_neighbours("store", ValueType::integer, 30));
  EXPECT_FALSE(has_neighbours("storeId", ValueType::integer, 3));
  EXPECT_FALSE(has_neighbours("http_status", ValueType::integer, 3));
  EXPECT_FALSE(has_neighbours("paid", ValueType::text, 3));
}

TEST(StateMatcher, TextStatesThatSpellTimesMatchThem) {
  const std::vector<std::string> terms = {"1 month", "2 years", "1-2", "2024-01-01 10:00"};
  EXPECT_EQ(state_of_text(terms, "P1M"), 0);
  EXPECT_EQ(state_of_text(terms, "24 mons"), 1);
  EXPECT_EQ(state_of_text(terms, "14 mons"), unobserved);
  EXPECT_EQ(state_of_text(terms, "2024-01-01T11:00:00+01:00"), 3);
}

TEST(StateMatcher, FindsTheLastMicrosecondInBinsThatRoundedItUp) {
  const double year_10000 = parse_value("10000-01-01", ValueType::timestamp).value_or(0);
  const Variable ends{.name = "ends",
                      .domain = {"ended", "open"},
                      .codec = {.coding = Coding::binned,
                                .type = ValueType::timestamp,
                                .cuts = {year_10000},
                                .bins = {{5, {0, 10}}, {year_10000, {year_10000, year_10000}}}}};
  const StateMatcher matcher(ends);
  EXPECT_EQ(matcher.text("9999-12-31 23:59:59.999999").state, 1);
  EXPECT_EQ(matcher.text("9999-12-31 23:59:59.9").state, 0);
}

TEST(StateMatcher, UnknownStatesGetTheNearest) {
  Variable variable{"code"};
  for (int index = 0; index < 40; ++index)
    variable.domain.states.push_back("state" + std::to_string(index));
  EXPECT_THAT(testing::error_text([&] { StateMatcher(variable).require("sate37"); }),
              ::testing::StartsWith(
                  R"(variable "code" has no state "sate37" | The nearest are "state37")"));
}

}  // namespace
}  // namespace bayes
