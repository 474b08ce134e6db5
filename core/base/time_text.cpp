#include "base/time_text.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>

#include <fmt/core.h>

#include "base/value.hpp"

namespace bayes {
namespace {

/// The Gregorian calendar repeats every 400 years, which extends <chrono> past its 16-bit years.
constexpr std::int64_t days_per_era = 146'097;
constexpr std::int64_t years_per_era = 400;

struct DayAndTime {
  std::int64_t days;
  std::int64_t microseconds;
};

DayAndTime split_days(double seconds) {
  const double days = std::floor(seconds / seconds_per_day);
  const std::int64_t microseconds = std::llround((seconds - days * seconds_per_day) * 1e6);
  if (microseconds >= 86'400'000'000) return {static_cast<std::int64_t>(days) + 1, 0};
  return {static_cast<std::int64_t>(days), std::max<std::int64_t>(microseconds, 0)};
}

std::string format_clock(std::int64_t microseconds) {
  const std::int64_t seconds = microseconds / 1'000'000;
  std::string clock = fmt::format("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
  if (microseconds % 60'000'000 != 0) clock += fmt::format(":{:02}", seconds % 60);
  if (microseconds % 1'000'000 != 0) {
    clock += fmt::format(".{:06}", microseconds % 1'000'000);
    clock.erase(clock.find_last_not_of('0') + 1);
  }
  return clock;
}

/// Consumes text from the front.
struct TimeCursor {
  std::string_view rest;

  bool skip(std::string_view prefix) {
    if (!rest.starts_with(prefix)) return false;
    rest.remove_prefix(prefix.size());
    return true;
  }

  /// An unsigned decimal number written with `shortest` to `longest` of the given characters.
  std::optional<double> number(std::size_t shortest, std::size_t longest,
                               std::string_view characters = "0123456789") {
    const std::size_t length = std::min({rest.find_first_not_of(characters), rest.size(), longest});
    double value = 0;
    const char* end = rest.data() + length;
    if (length < shortest || std::from_chars(rest.data(), end, value).ptr != end) return {};
    rest.remove_prefix(length);
    return value;
  }

  std::optional<double> decimal() { return number(1, 24, "0123456789."); }

  std::optional<double> clock() {
    const auto hours = number(1, 9);
    if (!hours || !skip(":")) return {};
    const auto minutes = number(2, 2);
    const auto seconds = skip(":") ? decimal() : 0.0;
    if (!minutes || !seconds || *minutes > 59 || *seconds > 60) return {};
    return *hours * 3600 + *minutes * 60 + *seconds;
  }

  std::optional<double> date() {
    const int sign = skip("-") ? -1 : 1;
    const auto year = number(4, 7);
    const auto month = year && skip("-") ? number(2, 2) : std::nullopt;
    const auto day = month && skip("-") ? number(2, 2) : std::nullopt;
    if (!year || !month || !day) return {};
    const auto years = sign * static_cast<std::int64_t>(*year);
    const auto civil = std::chrono::year(static_cast<int>(years % years_per_era)) /
                       static_cast<int>(*month) / static_cast<int>(*day);
    if (!civil.ok()) return {};
    const std::int64_t days = std::chrono::sys_days(civil).time_since_epoch().count() +
                              years / years_per_era * days_per_era;
    return static_cast<double>(days) * seconds_per_day;
  }

  std::optional<double> utc_offset() {
    skip(" ");
    if (rest.empty() || skip("Z") || skip("UTC")) return 0;
    const int sign = skip("-") ? -1 : 1;
    const auto hours = sign < 0 || skip("+") ? number(2, 2) : std::nullopt;
    if (!hours) return {};
    skip(":");
    const double minutes = number(2, 2).value_or(0);
    skip(":");
    return sign * (*hours * 3600 + minutes * 60 + number(2, 2).value_or(0));
  }

  std::optional<double> unit() {
    // The lengths that `extract(epoch ...)` gives months and years.
    static constexpr std::pair<std::string_view, double> units[] = {
        {"second", 1},      {"sec", 1},          {"minute", 60},    {"min", 60},
        {"hour", 3600},     {"day", 86'400},     {"week", 604'800}, {"month", 2'592'000},
        {"mon", 2'592'000}, {"year", 31'557'600}};
    skip(" ");
    for (const auto& [name, seconds] : units) {
      if (!skip(name)) continue;
      skip("s");
      return seconds;
    }
    return {};
  }
};

}  // namespace

std::string format_moment(double seconds) {
  const auto [days, microseconds] = split_days(seconds);
  const std::chrono::year_month_day civil(
      std::chrono::sys_days(std::chrono::days(days % days_per_era)));
  const std::int64_t year = static_cast<int>(civil.year()) + days / days_per_era * years_per_era;
  std::string text =
      fmt::format("{}{:04}-{:02}-{:02}", year < 0 ? "-" : "", std::abs(year),
                  static_cast<unsigned>(civil.month()), static_cast<unsigned>(civil.day()));
  if (microseconds > 0) text += ' ' + format_clock(microseconds);
  return text;
}

std::optional<double> parse_moment(std::string_view text) {
  TimeCursor cursor{text};
  const auto date = cursor.date();
  if (!date || cursor.rest.empty()) return date;
  const auto time = cursor.skip(" ") || cursor.skip("T") ? cursor.clock() : std::nullopt;
  const auto offset = cursor.utc_offset();
  if (!time || *time > seconds_per_day || !offset || !cursor.rest.empty()) return {};
  return *date + *time - *offset;
}

std::string format_duration(double seconds) {
  const auto [days, microseconds] = split_days(std::abs(seconds));
  const char* sign = seconds < 0 ? "-" : "";
  if (days == 0) return sign + format_clock(microseconds);
  std::string text = fmt::format("{}{} day{}", sign, days, days == 1 ? "" : "s");
  if (microseconds > 0) text += fmt::format(" {}{}", sign, format_clock(microseconds));
  return text;
}

std::optional<double> parse_duration(std::string_view text) {
  TimeCursor cursor{text};
  double total = 0;
  do {
    const int sign = cursor.skip("-") ? -1 : 1;
    cursor.skip("+");
    TimeCursor attempt = cursor;
    if (const auto clock = attempt.clock()) {
      total += sign * *clock;
      cursor = attempt;
    } else {
      const auto amount = cursor.decimal();
      const auto unit = cursor.unit();
      if (!amount || !unit) return {};
      total += sign * *amount * *unit;
    }
  } while (cursor.skip(" "));
  return cursor.rest.empty() ? std::optional(total) : std::nullopt;
}

}  // namespace bayes
