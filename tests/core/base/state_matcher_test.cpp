#include "base/state_matcher.hpp"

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
  const Variable age{.name = "age",
                     .states = {"child", "adult", "(null)"},
                     .kind = VariableKind::binned,
                     .type = ValueType::integer,
                     .cuts = {18},
                     .bins = {{9, {}}, {40, {}}},
                     .null_state = 2};
  const StateMatcher matcher(age);
  EXPECT_EQ(matcher.value(17.9, ValueType::real).state, 0);
  EXPECT_EQ(matcher.text("18").state, 1);
  EXPECT_EQ(matcher.text("CHILD").state, 0);
  EXPECT_EQ(matcher.text(" ").state, 2);
  EXPECT_EQ(matcher.number_of(1), 40);
}

TEST(StateMatcher, UnknownStatesGetTheNearest) {
  Variable variable{"code"};
  for (int index = 0; index < 40; ++index)
    variable.states.push_back("state" + std::to_string(index));
  EXPECT_THAT(testing::error_text([&] { StateMatcher(variable).require("sate37"); }),
              ::testing::StartsWith(
                  R"(variable "code" has no state "sate37" | The nearest are "state37")"));
}

}  // namespace
}  // namespace bayes
