#include "schema/text/time_text.hpp"

#include <chrono>

#include <fmt/core.h>

#include "schema/text/time_cursor.hpp"

namespace bayes {
namespace {

/// The Gregorian calendar repeats every 400 years, which extends <chrono> past its 16-bit years.
constexpr std::int64_t days_per_era = 146'097;
constexpr std::int64_t years_per_era = 400;

/// In days since 1970.
std::optional<std::int64_t> read_date(TimeCursor& cursor, bool before_christ) {
  const int sign = cursor.skip("-") ? -1 : 1;
  const auto year = cursor.integer(4, 7);
  const auto month = year && cursor.skip("-") ? cursor.integer(2, 2) : std::nullopt;
  const auto day = month && cursor.skip("-") ? cursor.integer(2, 2) : std::nullopt;
  if (!year || !month || !day || (before_christ && sign * *year < 1)) return std::nullopt;
  const std::int64_t years = before_christ ? 1 - *year : sign * *year;
  const auto civil = std::chrono::year(static_cast<int>(years % years_per_era)) /
                     static_cast<int>(*month) / static_cast<int>(*day);
  if (!civil.ok()) return std::nullopt;
  return std::chrono::sys_days(civil).time_since_epoch().count() +
         years / years_per_era * days_per_era;
}

/// In seconds.
std::optional<std::int64_t> read_utc_offset(TimeCursor& cursor) {
  cursor.skip(" ");
  if (cursor.rest.empty() || cursor.skip("Z") || cursor.skip("UTC")) return 0;
  const int sign = cursor.skip("-") ? -1 : 1;
  if (sign > 0 && !cursor.skip("+")) return std::nullopt;
  std::int64_t offset = 0;
  for (const int unit : {3600, 60, 1}) {
    if (unit < 3600 && !cursor.skip(":") && cursor.rest.empty()) break;
    const auto count = cursor.integer(2, 2);
    if (!count) return std::nullopt;
    offset += *count * unit;
  }
  return sign * offset;
}

}  // namespace

std::string format_clock(std::uint64_t microseconds) {
  const std::uint64_t seconds = microseconds / 1'000'000;
  std::string clock = fmt::format("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
  if (microseconds % 60'000'000 != 0) clock += fmt::format(":{:02}", seconds % 60);
  if (microseconds % 1'000'000 != 0) {
    clock += fmt::format(".{:06}", microseconds % 1'000'000);
    clock.erase(clock.find_last_not_of('0') + 1);
  }
  return clock;
}

std::string format_moment(Moment moment) {
  const std::chrono::seconds seconds(moment.seconds);
  const auto days =
      std::chrono::floor<std::chrono::duration<std::int64_t, std::ratio<86'400>>>(seconds);
  const std::chrono::year_month_day civil(
      std::chrono::sys_days(std::chrono::days(days.count() % days_per_era)));
  const std::int64_t year =
      static_cast<int>(civil.year()) + days.count() / days_per_era * years_per_era;
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", year < 1 ? 1 - year : year,
                  static_cast<unsigned>(civil.month()), static_cast<unsigned>(civil.day()));
  const std::int64_t time =
      (seconds - days).count() * microseconds_per_second + moment.microseconds;
  if (time > 0) text += ' ' + format_clock(time);
  return year < 1 ? text + " BC" : text;
}

std::optional<Moment> parse_moment(std::string_view text) {
  const bool before_christ = text.ends_with(" BC");
  TimeCursor cursor{text.substr(0, text.size() - (before_christ ? 3 : 0))};
  const auto days = read_date(cursor, before_christ);
  if (!days) return std::nullopt;
  if (cursor.rest.empty()) return Moment{*days * 86'400, 0};
  const auto time = cursor.skip(" ") || cursor.skip("T") ? cursor.clock() : std::nullopt;
  const auto offset = read_utc_offset(cursor);
  if (!time || *time > microseconds_per_day || !offset || !cursor.rest.empty()) return std::nullopt;
  return make_moment(*days * 86'400 - *offset, *time);
}

}  // namespace bayes
