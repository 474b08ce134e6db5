#include "schema/time_value.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "base/random.hpp"
#include "schema/text/interval_text.hpp"
#include "schema/text/time_text.hpp"

namespace bayes {
namespace {

std::int64_t up_to_either_side(Random& random, std::int64_t most) {
  return static_cast<std::int64_t>(random.below(2 * most + 1)) - most;
}

TEST(TimeValue, AMomentStaysInItsSecondAndIsExactWhereADoubleAllows) {
  Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::int64_t seconds =
        up_to_either_side(random, 9'000'000) * (trial % 2 == 0 ? 900 : 999'983);
    const Moment moment{seconds, static_cast<std::int64_t>(random.below(1'000'000))};
    ASSERT_EQ(parse_moment(format_moment(moment)), moment) << format_moment(moment);
    const Moment back = moment_at(seconds_of(moment));
    ASSERT_EQ(back.seconds, seconds);
    ASSERT_EQ(seconds_of(back), seconds_of(moment));
    if (std::abs(seconds_of(moment)) < far_seconds) {
      ASSERT_EQ(back, moment);
    }
    for (const Moment usual : {Moment{seconds, 999'999}, Moment{seconds, 250'000}}) {
      ASSERT_EQ(moment_at(seconds_of(usual)), usual) << format_moment(usual);
    }
  }
}

TEST(TimeValue, ADurationReadsBackInItsOwnParts) {
  Random random(2);
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto part = [&](std::int64_t most) {
      return random.below(3) == 0 ? 0 : up_to_either_side(random, most);
    };
    const Duration duration{part(5000), part(5000), part(1'000'000) * 999'983};
    ASSERT_EQ(parse_duration(format_duration(duration)), duration) << format_duration(duration);
    const Duration months{.months = duration.months};
    const Duration days{.days = duration.days};
    ASSERT_EQ(duration_of(seconds_of(months), Counting::calendar), months);
    ASSERT_EQ(duration_of(seconds_of(days), Counting::days), days);
  }
}

TEST(TimeValue, WholeMonthsEncloseEveryLength) {
  for (int months = -40; months < 40; ++months) {
    const double below = seconds_of(Duration{.months = months});
    const double above = seconds_of(Duration{.months = months + 1});
    for (const double share : {0.001, 0.5, 0.999}) {
      const WholeIntervals whole = whole_intervals_around(std::lerp(below, above, share),
                                                          TimeUnit::month, Counting::calendar);
      ASSERT_EQ(whole.below, below) << months;
      ASSERT_EQ(whole.above, above) << months;
    }
  }
}

TEST(TimeValue, RefusesWhatIsNoInterval) {
  for (const char* text :
       {"", "@", "P", "PT", "P1", "P1H", "24", "1 day 2", "3-5 days", "1-12", ". days", "day",
        "10:00:00+02", "1:60", "ago", "9999999999 years", "999999999999999999 hours",
        "9999999999:00", "2000000000 days 2000000000 days"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(TimeValue, OnlySpeltOutUnitsAndClocksArePlain) {
  for (const char* text : {"3 days", "1 year 2 mons", "04:05", "90 min"})
    EXPECT_TRUE(is_plainly_duration(text)) << text;
  for (const char* text : {"1-2", "5m", "P1D", "0", "2 days ago"})
    EXPECT_FALSE(is_plainly_duration(text)) << text;
}

}  // namespace
}  // namespace bayes
