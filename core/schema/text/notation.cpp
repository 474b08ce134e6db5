#include "schema/text/notation.hpp"

#include <chrono>
#include <cmath>

#include "schema/text/date_notation.hpp"
#include "schema/text/number_notation.hpp"

namespace bayes {

std::optional<std::string> to_plain(const Notation& notation, std::string_view text) {
  if (notation.reading == Reading::plain) return std::nullopt;
  if (notation.reading == Reading::compact_date) {
    const auto day = from_compact_date(parse_value(text, ValueType::integer).value_or(0));
    return day ? std::optional(format_value(*day, ValueType::date)) : std::nullopt;
  }
  if (notation.reading == Reading::decimal_point || notation.reading == Reading::decimal_comma) {
    std::optional<WrittenNumber> number = read_written_number(text, notation.reading);
    if (!number ||
        (!number->unit.empty() && notation.pattern.find(number->unit) == std::string::npos))
      return std::nullopt;
    return std::move(number->plain);
  }
  std::optional<WrittenDate> date =
      read_written_date(text, notation.reading, first_year_of(notation.pattern));
  // Where years lead with four digits, 31/01/24 is more likely in another order.
  if (!date || (date->short_year && notation.reading == Reading::year_first &&
                notation.pattern.find('y') == std::string::npos))
    return std::nullopt;
  return std::move(date->plain);
}

std::string from_value(const Notation& notation, double value, ValueType type) {
  for (const std::string& spelling : notation.spellings) {
    const auto read = parse_value(to_plain(notation, spelling).value_or(spelling), type);
    if (read.value_or(parse_value(spelling, ValueType::real).value_or(NAN)) == value)
      return spelling;
  }
  if (!std::isfinite(value)) return format_value(value, type);
  if (type == ValueType::integer || type == ValueType::real) return write_number(notation, value);
  constexpr double end_of_year_9999 = 253'402'300'800;
  constexpr double start_of_year_1000 = -30'610'224'000;
  if (!is_moment(type) || notation.reading == Reading::plain || value < start_of_year_1000 ||
      value >= end_of_year_9999) {
    return format_value(value, type);
  }
  return write_date(notation.reading == Reading::compact_date ? "%Y%m%d" : notation.pattern, value);
}

std::optional<double> from_compact_date(double number) {
  constexpr double first = 1800'01'01;
  constexpr double last = 2199'12'31;
  constexpr double no_end = 9999'12'31;
  if (!((number >= first && number <= last) || number == no_end) || number != std::trunc(number))
    return std::nullopt;
  const auto digits = static_cast<int>(number);
  const std::chrono::year_month_day day(std::chrono::year(digits / 10'000),
                                        std::chrono::month(digits / 100 % 100),
                                        std::chrono::day(digits % 100));
  if (!day.ok()) return std::nullopt;
  return seconds_per_day *
         static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count());
}

double to_compact_date(double seconds) {
  return parse_value(from_value({Reading::compact_date}, seconds, ValueType::date),
                     ValueType::integer)
      .value_or(0);
}

}  // namespace bayes
