#include "schema/text/interval_text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "schema/text/time_cursor.hpp"
#include "schema/text/time_text.hpp"

namespace bayes {
namespace {

constexpr std::string_view lower_letters = "abcdefghijklmnopqrstuvwxyz";
/// Several times the longest that PostgreSQL writes.
constexpr std::size_t longest_duration_text = 256;

constexpr Duration one_year{.months = 12};
constexpr Duration one_month{.months = 1};
constexpr Duration one_week{.days = 7};
constexpr Duration one_day{.days = 1};
constexpr Duration one_hour{.microseconds = 3600 * microseconds_per_second};
constexpr Duration one_minute{.microseconds = 60 * microseconds_per_second};
constexpr Duration one_second{.microseconds = microseconds_per_second};

struct NamedUnit {
  /// Each between blanks.
  std::string_view names;
  Duration length;
};

constexpr NamedUnit unit_words[] = {
    {" millennium millennia mil mils ", {.months = 12'000}},
    {" century centuries c cent ", {.months = 1200}},
    {" decade decades dec decs ", {.months = 120}},
    {" year years y yr yrs ", one_year},
    {" month months mon mons ", one_month},
    {" week weeks w ", one_week},
    {" day days d ", one_day},
    {" hour hours h hr hrs ", one_hour},
    {" minute minutes m min mins ", one_minute},
    {" second seconds s sec secs ", one_second},
    {" millisecond milliseconds ms msec msecs ", {.microseconds = 1000}},
    {" microsecond microseconds us usec usecs ", {.microseconds = 1}}};

std::optional<Duration> unit_named(std::string_view word) {
  const std::string padded = fmt::format(" {} ", word);
  for (const NamedUnit& unit : unit_words) {
    if (unit.names.find(padded) != std::string_view::npos) return unit.length;
  }
  return std::nullopt;
}

/// Reads the fields of one interval, in lower case, and adds them up.
class DurationReader {
 public:
  explicit DurationReader(std::string_view text) : cursor_{text} {}

  std::optional<Duration> read() {
    const bool valid = cursor_.skip("p") ? read_iso_fields() : read_fields();
    constexpr std::int64_t most = std::int64_t{1} << 31;
    const auto fits = [](std::int64_t count) { return count >= -most && count <= most; };
    if (!valid || overflowed_ || !fits(sum_.months) || !fits(sum_.days)) return std::nullopt;
    return sum_;
  }

 private:
  struct Amount {
    std::int64_t whole;
    double fraction = 0;
  };

  void add_to(std::int64_t& part, std::int64_t count, std::int64_t size = 1) {
    overflowed_ |=
        __builtin_mul_overflow(count, size, &count) || __builtin_add_overflow(part, count, &part);
  }

  void add(Amount amount, Duration unit) {
    add_to(sum_.months, amount.whole, unit.months);
    add_to(sum_.days, amount.whole, unit.days);
    add_to(sum_.microseconds, amount.whole, unit.microseconds);
    const auto part_of = [&](std::int64_t size) {
      return amount.fraction * static_cast<double>(size);
    };
    // Part of a year is whole months, and part of a month is that part of 30 days.
    if (unit.months > 1) return add_to(sum_.months, std::llrint(part_of(unit.months)));
    const double days = part_of(30 * unit.months + unit.days);
    add_to(sum_.days, static_cast<std::int64_t>(days));
    add_to(sum_.microseconds, std::llrint((days - std::trunc(days)) * microseconds_per_day +
                                          part_of(unit.microseconds)));
  }

  std::optional<Amount> read_amount(int sign) {
    const auto whole = cursor_.integer(cursor_.rest.starts_with('.') ? 0 : 1);
    const std::size_t before_point = cursor_.rest.size();
    const double fraction = cursor_.fraction();
    if (!whole || cursor_.rest.size() + 1 == before_point) return std::nullopt;
    return Amount{sign * *whole, sign * fraction};
  }

  bool read_clock(int sign) {
    TimeCursor attempt = cursor_;
    const auto time = attempt.clock();
    if (!time) return false;
    cursor_ = attempt;
    add_to(sum_.microseconds, *time, sign);
    return true;
  }

  /// A clock, a number with its unit, or the SQL standard's `Y-M` or `D H:MM:SS`.
  bool read_field(bool is_first) {
    const int sign = cursor_.sign();
    if (read_clock(sign)) return cursor_.rest.empty() || cursor_.skip(" ");
    const auto amount = read_amount(sign);
    if (!amount) return false;
    if (cursor_.skip("-")) {
      const auto months = cursor_.integer(1, 2);
      if (!months || *months > 11 || amount->fraction != 0) return false;
      add(*amount, one_year);
      add({sign * *months}, one_month);
      return cursor_.rest.empty() || cursor_.skip(" ");
    }
    const bool has_blank = !cursor_.take(" ").empty();
    if (const std::string_view word = cursor_.take(lower_letters); !word.empty()) {
      const auto unit = unit_named(word);
      if (unit) add(*amount, *unit);
      return unit.has_value();
    }
    if (cursor_.rest.empty()) return is_first && amount->whole == 0 && amount->fraction == 0;
    add(*amount, one_day);
    // The standard writes one leading sign for both.
    const bool shares_sign = is_first && cursor_.rest.find_first_of("+-") != 0;
    return has_blank && read_clock(shares_sign ? sign : cursor_.sign());
  }

  bool read_fields() {
    cursor_.skip("@");
    cursor_.take(" ");
    const bool ago = cursor_.rest.ends_with(" ago");
    if (ago) cursor_.rest.remove_suffix(4);
    for (bool is_first = true; is_first || !cursor_.rest.empty(); is_first = false) {
      if (!read_field(is_first)) return false;
      cursor_.take(" ");
    }
    if (!ago) return true;
    for (std::int64_t* part : {&sum_.months, &sum_.days, &sum_.microseconds}) {
      overflowed_ |= __builtin_mul_overflow(*part, -1, part);
    }
    return true;
  }

  bool read_iso_fields() {
    bool in_time = false;
    do {
      in_time = in_time || cursor_.skip("t");
      const auto amount = read_amount(cursor_.sign());
      const std::string_view letter = cursor_.take(in_time ? "hms" : "ymwd", 1);
      const auto unit = letter == "m" && !in_time ? one_month : unit_named(letter);
      if (!amount || !unit) return false;
      add(*amount, *unit);
    } while (!cursor_.rest.empty());
    return true;
  }

  TimeCursor cursor_;
  Duration sum_;
  bool overflowed_ = false;
};

}  // namespace

std::string format_duration(Duration duration) {
  std::string text;
  bool after_minus = false;
  // Under the SQL standard's style, a leading minus would reach the parts that have no sign.
  const auto start_part = [&](std::int64_t count) {
    if (!text.empty()) text += ' ';
    if (count < 0 || after_minus) text += count < 0 ? '-' : '+';
    after_minus |= count < 0;
    const auto bits = static_cast<std::uint64_t>(count);
    return count < 0 ? -bits : bits;
  };
  for (const auto& [count, unit] : {std::pair{duration.months / 12, "year"},
                                    {duration.months % 12, "mon"},
                                    {duration.days, "day"}}) {
    if (count == 0) continue;
    const std::uint64_t size = start_part(count);
    text += fmt::format("{} {}{}", size, unit, size == 1 ? "" : "s");
  }
  if (duration.microseconds == 0 && !text.empty()) return text;
  const std::uint64_t time = start_part(duration.microseconds);
  return text + format_clock(time);
}

std::optional<Duration> parse_duration(std::string_view text) {
  if (text.size() > longest_duration_text) return std::nullopt;
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = lower_letters[letter - 'A'];
  }
  return DurationReader(lower).read();
}

bool is_plainly_duration(std::string_view text) {
  constexpr std::string_view stems[] = {"sec", "min", "hour", "day", "week", "mon", "year"};
  bool has_unit = text.find(':') != std::string_view::npos;
  TimeCursor cursor{text};
  while (true) {
    cursor.take("0123456789+-.: ");
    if (cursor.rest.empty()) return has_unit;
    const std::string_view word = cursor.take(lower_letters);
    has_unit = std::ranges::any_of(stems, [&](auto stem) { return word.starts_with(stem); });
    if (!has_unit) return false;
  }
}

}  // namespace bayes
