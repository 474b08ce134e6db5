#pragma once

#include <cstdint>

// Models hold times as seconds in a double, on the scale of `extract(epoch ...)`. That loses two
// things which the types here keep: the microseconds of a far timestamp, and whether an interval
// was counted in months, days or hours. Text and SQL values both pass through them, so a value has
// the same seconds however it arrives.

namespace bayes {

inline constexpr std::int64_t microseconds_per_second = 1'000'000;
inline constexpr std::int64_t microseconds_per_day = 86'400 * microseconds_per_second;

/// From this size on, before 1698 and after 2242, a double of seconds loses microseconds.
inline constexpr double far_seconds = 0x1p33;

/// A point in time, since 1970 in UTC.
struct Moment {
  std::int64_t seconds = 0;
  /// From 0 to 999,999.
  std::int64_t microseconds = 0;

  bool operator==(const Moment&) const = default;
};

/// An interval, in the three parts that PostgreSQL keeps apart.
struct Duration {
  std::int64_t months = 0;
  std::int64_t days = 0;
  std::int64_t microseconds = 0;

  bool operator==(const Duration&) const = default;
};

/// Carries `microseconds` of any size and sign into the seconds.
Moment make_moment(std::int64_t seconds, std::int64_t microseconds);

/// The nearest double within the same second, so that 23:59:59.999999 stays in its day.
double seconds_of(Moment moment);
/// Twelve months are a year of 365.25 days, and each month left over is 30 days.
double seconds_of(Duration duration);

/// The inverse of `seconds_of`. Where several moments share a double, it takes the last of the
/// second if that is among them, and else the one with the fewest digits. `seconds` is finite.
Moment moment_at(double seconds);

/// Whether an interval is counted from years and months down, or from days down.
enum class Counting : std::uint8_t { days, calendar };

/// The interval of that finite length.
Duration duration_of(double seconds, Counting counting);

/// From the longest to the shortest.
enum class TimeUnit : std::uint8_t { year, month, day, hour, minute, second };

struct WholeIntervals {
  double below;
  double above;

  double nearer_to(double seconds) const {
    return seconds - below < above - seconds ? below : above;
  }
};

/// The nearest intervals on either side that have no part shorter than `unit`. Both are `seconds`
/// if it has none itself.
WholeIntervals whole_intervals_around(double seconds, TimeUnit unit, Counting counting);

}  // namespace bayes
