#include "schema/value.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "base/random.hpp"

namespace bayes {
namespace {

TEST(Value, MomentsAgreeWithKnownEpochs) {
  EXPECT_EQ(parse_value("1970-01-01", ValueType::date), 0);
  EXPECT_EQ(parse_value("2000-03-01", ValueType::date), 951'868'800);
  EXPECT_EQ(parse_value("2038-01-19T03:14:07Z", ValueType::timestamp), 2'147'483'647);
  EXPECT_EQ(parse_value("2038-01-19 05:44:07+02:30", ValueType::timestamp), 2'147'483'647);
  EXPECT_EQ(format_value(-86'400.5, ValueType::timestamp), "1969-12-30 23:59:59.5");
  EXPECT_EQ(format_value(951'782'400, ValueType::date), "2000-02-29");
}

TEST(Value, RefusesWhatIsAmbiguousOrImpossible) {
  for (const char* text :
       {"01/02/2024", "2023-02-29", "2024-13-01", "2024-01-01 25:00", "20240101", ""}) {
    EXPECT_FALSE(parse_value(text, ValueType::date)) << text;
  }
  for (const char* text : {"1,5", "1 000", "+-1", "0x10", "NaN", "1e999", "+", ""}) {
    EXPECT_FALSE(parse_value(text, ValueType::real)) << text;
  }
}

TEST(Value, ReadsIntervalsAsPostgresWritesThem) {
  EXPECT_EQ(parse_value("1 year 2 mons 3 days 04:05:06", ValueType::interval), 37'015'506);
  EXPECT_EQ(parse_value("-1 days +02:00:00", ValueType::interval), -79'200);
  EXPECT_EQ(parse_value("90 minutes", ValueType::interval), 5400);
  EXPECT_EQ(format_value(-93'600, ValueType::interval), "-1 day -02:00");
  EXPECT_FALSE(parse_value("3 fortnights", ValueType::interval));
}

TEST(Value, EveryTypeReadsBackWhatItWrites) {
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const double size = std::pow(10, random.uniform() * 13) * (trial % 2 == 0 ? 1 : -1);
    for (const auto& [type, value] : {std::pair{ValueType::real, size / 7},
                                      {ValueType::integer, std::round(size)},
                                      {ValueType::date, std::round(size / 1e5) * seconds_per_day},
                                      {ValueType::timestamp, std::round(size / 10) / 4},
                                      {ValueType::interval, std::round(size / 10) / 4},
                                      {ValueType::calendar_interval, std::round(size / 10) / 4}}) {
      ASSERT_EQ(parse_value(format_value(value, type), type), value) << format_value(value, type);
    }
  }
}

TEST(Value, MarkersMeanNullOnlyAmongQuantities) {
  EXPECT_TRUE(means_null("NaN", ValueType::text));
  EXPECT_TRUE(means_null("NA", ValueType::real));
  EXPECT_FALSE(means_null("NA", ValueType::text));
  EXPECT_FALSE(means_null("Nan", ValueType::text));
}

}  // namespace
}  // namespace bayes
