#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/names.hpp"
#include "schema/time_value.hpp"

namespace bayes {

/// What a column's values are. All but text are held as doubles: booleans as 0 and 1, dates and
/// timestamps as seconds since 1970 in UTC, intervals as seconds, as `extract(epoch ...)` gives.
/// A column of intervals is a `calendar_interval` when some of them count months or years; it is on
/// the same scale, but is written back in those units.
enum class ValueType : std::uint8_t {
  text,
  boolean,
  integer,
  real,
  date,
  timestamp,
  interval,
  calendar_interval
};

inline constexpr Choice<ValueType> value_types[] = {
    {"text", ValueType::text},         {"boolean", ValueType::boolean},
    {"integer", ValueType::integer},   {"real", ValueType::real},
    {"date", ValueType::date},         {"timestamp", ValueType::timestamp},
    {"interval", ValueType::interval}, {"calendar_interval", ValueType::calendar_interval}};
constexpr const auto& choices_of(ValueType /*any*/) {
  return value_types;
}

inline constexpr double seconds_per_day = 86400;
/// Up to this many distinct numbers are categories.
inline constexpr std::size_t few_values = 10;

constexpr bool is_quantity(ValueType type) {
  return type != ValueType::text && type != ValueType::boolean;
}

constexpr bool is_moment(ValueType type) {
  return type == ValueType::date || type == ValueType::timestamp;
}

constexpr bool is_interval(ValueType type) {
  return type == ValueType::interval || type == ValueType::calendar_interval;
}

constexpr Counting counting_of(ValueType type) {
  return type == ValueType::calendar_interval ? Counting::calendar : Counting::days;
}

/// The distance between neighbouring values, or 0 for a continuous type.
constexpr double granularity(ValueType type) {
  if (type == ValueType::date) return seconds_per_day;
  return type == ValueType::integer ? 1 : 0;
}

/// The shortest text that `parse_value` reads back: `42`, `0.1`, `true`, `2024-02-29`,
/// `2024-02-29 13:30`, `3 days 04:00`, `1 year 2 mons`, `-Infinity`.
std::string format_value(double value, ValueType type);

/// Reads trimmed text as `type`; text and integer read any number. Dates and timestamps are
/// ISO 8601, in UTC unless they carry an offset. Booleans are yes/no, true/false or t/f.
std::optional<double> parse_value(std::string_view text, ValueType type);

/// Whether trimmed text stands for a missing value in a column of `type`: blank or NaN in any
/// column, and markers such as `NA`, `?` and `#DIV/0!` among quantities.
bool means_null(std::string_view text, ValueType type);

}  // namespace bayes
