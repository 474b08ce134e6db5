#include "schema/text/date_notation.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "schema/text/time_cursor.hpp"
#include "schema/text/time_text.hpp"

namespace bayes {
namespace {

constexpr std::string_view month_names[] = {"January",   "February", "March",    "April",
                                            "May",       "June",     "July",     "August",
                                            "September", "October",  "November", "December"};
constexpr std::string_view date_digits = "0123456789";
constexpr int half_day = 12;

bool equal_but_for_case(std::string_view text, std::string_view word) {
  const auto lower = [](unsigned char letter) { return letter | 0x20; };
  return std::ranges::equal(text, word, {}, lower, lower);
}

/// Takes a date apart from left to right, and notes its pattern on the way.
class DateReader {
 public:
  DateReader(std::string_view text, int first_year) : rest_(text), first_year_(first_year) {}

  std::optional<WrittenDate> read(Reading reading) && {
    const std::string_view order = reading == Reading::day_first     ? "dmy"
                                   : reading == Reading::month_first ? "mdy"
                                                                     : "ymd";
    std::string_view separators[2];
    for (std::size_t place = 0; place < order.size(); ++place) {
      if (place > 0 && (separators[place - 1] = take_literal("/.-, ")).empty()) return std::nullopt;
      const bool is_read = order[place] == 'y'   ? read_year()
                           : order[place] == 'm' ? read_month()
                                                 : read_field(date_.day, "%d", "%e");
      if (!is_read) return std::nullopt;
    }
    // Versions and telephone numbers have three fields too.
    const bool is_usual = separators[0] == separators[1] && separators[0].size() == 1 &&
                          separators[0] != " " && separators[0] != "," &&
                          (has_whole_year_ || separators[0] == "/" || is_all_padded_);
    if (!(has_month_name_ || is_usual) || (!rest_.empty() && !read_time())) return std::nullopt;
    date_.plain = fmt::format("{:04}-{:02}-{:02}{}", year_, month_, date_.day, clock_);
    return parse_moment(date_.plain) ? std::optional(std::move(date_)) : std::nullopt;
  }

 private:
  std::string_view take(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_digits() { return take(date_digits); }
  std::string_view take_letters() {
    return take("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  }
  std::string_view take_literal(std::string_view characters) {
    const std::string_view taken = take(characters);
    date_.pattern += taken;
    return taken;
  }
  static int number_of(std::string_view digits) {
    return static_cast<int>(parse_value(digits, ValueType::integer).value_or(0));
  }

  bool read_field(int& field, std::string_view padded, std::string_view bare) {
    const std::string_view digits = take_digits();
    if (digits.empty() || digits.size() > 2) return false;
    field = number_of(digits);
    date_.pattern += digits.size() == 2 ? padded : bare;
    date_.clear_fields += field < 10 ? 1 : 0;
    is_all_padded_ &= digits.size() == 2;
    return true;
  }

  bool read_year() {
    const std::string_view digits = take_digits();
    has_whole_year_ = digits.size() == 4 && digits.front() != '0';
    if (!has_whole_year_ && digits.size() != 2) return false;
    year_ = number_of(digits);
    if (!has_whole_year_) {
      date_.short_year = year_;
      year_ = first_year_ + (year_ + 100 - first_year_ % 100) % 100;
    }
    date_.pattern += has_whole_year_ ? "%Y" : "%y";
    return true;
  }

  bool read_month() {
    const std::string_view word = take_letters();
    if (word.empty()) return read_field(month_, "%m", "%n");
    const auto* name = std::ranges::find_if(month_names, [&](std::string_view whole) {
      return word.size() >= 3 && equal_but_for_case(word, whole.substr(0, word.size()));
    });
    if (name == std::end(month_names)) return false;
    month_ = static_cast<int>(name - std::begin(month_names)) + 1;
    has_month_name_ = true;
    date_.pattern += word.size() == name->size() ? "%B" : "%b";
    date_.clear_fields += name->size() > 3 ? 1 : 0;
    return true;
  }

  bool read_time() {
    const bool has_half = rest_.ends_with('M') || rest_.ends_with('m');
    int hour = 0;
    if (take_literal(" ,T").empty() ||
        !read_field(hour, has_half ? "%I" : "%H", has_half ? "%l" : "%k"))
      return false;
    const std::string_view rest_of_clock = take(":.0123456789");
    if (!rest_of_clock.starts_with(':')) return false;
    date_.pattern += rest_of_clock.size() > 3 ? ":%M:%S" : ":%M";
    ++date_.clear_fields;
    if (has_half) {
      take_literal(" ");
      const std::string_view half = take_letters();
      const bool is_late = equal_but_for_case(half, "pm");
      if (hour < 1 || hour > half_day || !(is_late || equal_but_for_case(half, "am"))) return false;
      hour = hour % half_day + (is_late ? half_day : 0);
      date_.pattern += "%p";
    }
    clock_ = fmt::format(" {:02}{}", hour, rest_of_clock);
    return rest_.empty();
  }

  std::string_view rest_;
  int first_year_;
  WrittenDate date_;
  int year_ = 0;
  int month_ = 0;
  std::string clock_;
  bool has_whole_year_ = false;
  bool has_month_name_ = false;
  bool is_all_padded_ = true;
};

}  // namespace

std::optional<WrittenDate> read_written_date(std::string_view text, Reading reading,
                                             int first_year) {
  return DateReader(text, first_year).read(reading);
}

int first_year_of(std::string_view pattern) {
  TimeCursor cursor{pattern.substr(std::min(pattern.find_first_of(date_digits), pattern.size()))};
  return static_cast<int>(cursor.integer(4, 4).value_or(usual_first_year));
}

std::string with_first_year(std::string pattern, int first_year) {
  if (first_year != usual_first_year)
    pattern.insert(pattern.find_first_of("yY"), std::to_string(first_year));
  return pattern;
}

std::string write_date(std::string_view pattern, double seconds) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds moment{
      std::chrono::seconds(static_cast<std::int64_t>(std::floor(seconds)))};
  const chrono::year_month_day date(chrono::floor<chrono::days>(moment));
  const chrono::hh_mm_ss time(moment - chrono::floor<chrono::days>(moment));
  const int year = static_cast<int>(date.year());
  const long month = static_cast<unsigned>(date.month());
  const long hour = time.hours().count();
  constexpr std::string_view padded_codes = "mdHIMSy";
  constexpr std::string_view bare_codes = "nekl";
  const long fields[] = {month,
                         static_cast<unsigned>(date.day()),
                         hour,
                         (hour + half_day - 1) % half_day + 1,
                         time.minutes().count(),
                         time.seconds().count(),
                         year % 100};
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%' || at + 1 == pattern.size()) {
      text += pattern[at];
      continue;
    }
    at = std::min(pattern.find_first_not_of(date_digits, at + 1), pattern.size() - 1);
    const char code = pattern[at];
    if (padded_codes.find(code) != std::string_view::npos)
      text += fmt::format("{:02}", fields[padded_codes.find(code)]);
    if (bare_codes.find(code) != std::string_view::npos)
      text += std::to_string(fields[bare_codes.find(code)]);
    if (code == 'Y') text += std::to_string(year);
    if (code == 'b' || code == 'B')
      text += month_names[month - 1].substr(0, code == 'b' ? 3 : std::string_view::npos);
    if (code == 'p') text += hour < half_day ? "AM" : "PM";
  }
  return text;
}

}  // namespace bayes
