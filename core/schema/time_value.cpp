#include "schema/time_value.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

constexpr std::int64_t day_seconds = 86'400;
constexpr std::int64_t month_seconds = 30 * day_seconds;
constexpr std::int64_t year_seconds = 31'557'600;
/// By `TimeUnit`.
constexpr std::int64_t unit_seconds[] = {year_seconds, month_seconds, day_seconds, 3600, 60, 1};

/// Past every date and interval of the server's, and safe to convert to an integer.
constexpr double most_seconds = 1e17;

}  // namespace

Moment make_moment(std::int64_t seconds, std::int64_t microseconds) {
  const std::int64_t rest = microseconds % microseconds_per_second;
  seconds += microseconds / microseconds_per_second;
  return rest < 0 ? Moment{seconds - 1, rest + microseconds_per_second} : Moment{seconds, rest};
}

double seconds_of(Moment moment) {
  const auto whole = static_cast<double>(moment.seconds);
  const auto microseconds = static_cast<double>(moment.microseconds);
  if (moment.microseconds == 0) return whole;
  // One division of exact numbers rounds as the decimal spelling does.
  if (std::abs(whole) < far_seconds) return (whole * 1e6 + microseconds) / 1e6;
  return std::min(whole + microseconds / 1e6, std::nextafter(whole + 1, whole));
}

double seconds_of(Duration duration) {
  return seconds_of(make_moment(duration.months / 12 * year_seconds +
                                    duration.months % 12 * month_seconds +
                                    duration.days * day_seconds,
                                duration.microseconds));
}

Moment moment_at(double seconds) {
  seconds = std::clamp(seconds, -most_seconds, most_seconds);
  const auto whole = static_cast<std::int64_t>(std::floor(seconds));
  const double microseconds = (seconds - std::floor(seconds)) * 1e6;
  if (microseconds == 0) return {whole, 0};
  if (const Moment last{whole, microseconds_per_second - 1}; seconds_of(last) == seconds)
    return last;
  for (std::int64_t step = 100'000; step > 1; step /= 10) {
    const Moment rounded =
        make_moment(whole, std::llround(microseconds / static_cast<double>(step)) * step);
    if (seconds_of(rounded) == seconds) return rounded;
  }
  return make_moment(whole, std::llround(microseconds));
}

Duration duration_of(double seconds, Counting counting) {
  auto [rest, microseconds] = moment_at(std::abs(seconds));
  std::int64_t months = 0;
  if (counting == Counting::calendar) {
    const std::int64_t spare_months =
        std::min<std::int64_t>(rest % year_seconds / month_seconds, 11);
    months = rest / year_seconds * 12 + spare_months;
    rest = rest % year_seconds - spare_months * month_seconds;
  }
  const int sign = seconds < 0 ? -1 : 1;
  return {sign * months, sign * (rest / day_seconds),
          sign * (rest % day_seconds * microseconds_per_second + microseconds)};
}

WholeIntervals whole_intervals_around(double seconds, TimeUnit unit, Counting counting) {
  const double length = std::abs(seconds);
  const auto step = static_cast<double>(unit_seconds[static_cast<int>(unit)]);
  double below = std::floor(length / step) * step;
  double above = below + step;
  if (unit == TimeUnit::month || (unit == TimeUnit::day && counting == Counting::calendar)) {
    // Neither divides a year, so their count starts again with each.
    constexpr auto year = static_cast<double>(year_seconds);
    const double start = std::floor(length / year) * year;
    const double last = unit == TimeUnit::month ? 11 : 365;
    const double count = std::min(std::floor((length - start) / step), last);
    below = start + count * step;
    above = count == last ? start + year : below + step;
  }
  if (below == length) above = below;
  return seconds < 0 ? WholeIntervals{-above, -below} : WholeIntervals{below, above};
}

}  // namespace bayes
