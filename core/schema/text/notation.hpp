#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/value.hpp"

// Text as people type it: `$1,200.50`, `3,5 %`, `31/01/2024`. A notation translates between such
// text and the plain text of value.hpp, so nothing else needs to know of it. number_notation.hpp
// and date_notation.hpp take single values apart, and data/ingest/notation_finder.hpp settles a
// column's.

namespace bayes {

enum class Reading : std::uint8_t {
  plain,
  decimal_point,
  decimal_comma,
  day_first,
  month_first,
  year_first,
  /// `20240131`, as text or as a whole number.
  compact_date
};

inline constexpr Choice<Reading> readings[] = {{"plain", Reading::plain},
                                               {"decimal_point", Reading::decimal_point},
                                               {"decimal_comma", Reading::decimal_comma},
                                               {"day_first", Reading::day_first},
                                               {"month_first", Reading::month_first},
                                               {"year_first", Reading::year_first},
                                               {"compact_date", Reading::compact_date}};
constexpr const auto& choices_of(Reading /*any*/) {
  return readings;
}

inline constexpr int max_decimals = 15;
inline constexpr std::size_t max_spellings = 30;

struct Notation {
  static constexpr const char* member_names[] = {"reading",   "pattern",  "negative_pattern",
                                                 "separator", "decimals", "spellings"};

  Reading reading = Reading::plain;
  /// For a number, the text around `#`, which stands for its digits. For a date, the text around
  /// the fields that date_notation.hpp lists.
  std::string pattern{};
  /// Empty for a minus before the pattern.
  std::string negative_pattern{};
  /// Between thousands.
  std::string separator{};
  /// The fewest that are written.
  int decimals = 0;
  /// Values of the column that are written just so, whatever the above would give.
  std::vector<std::string> spellings{};

  bool operator==(const Notation&) const = default;
};

/// The plain text of a trimmed value, if it is in the notation and that is not the plain one.
std::optional<std::string> to_plain(const Notation& notation, std::string_view text);

/// A value as the column would have it.
std::string from_value(const Notation& notation, double value, ValueType type);

/// The seconds of a date such as 20240131, from 1800 to 2199, and back.
std::optional<double> from_compact_date(double number);
double to_compact_date(double seconds);

}  // namespace bayes
