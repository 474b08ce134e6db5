#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/text/notation.hpp"

// In a pattern, %Y and %y are the year in four digits and in two, %b and %B the month's short and
// whole English name, and %p is AM or PM. %m, %d, %H, %I, %M and %S are the month, the day, the
// hour of 24 and of 12, the minute and the second in two digits; %n, %e, %k and %l are the first
// four of those without a leading zero. A year of two digits lies from 1969 to 2068, as in POSIX,
// unless the pattern names the first of another hundred years, as %1930y does.

namespace bayes {

struct WrittenDate {
  std::string plain;
  std::string pattern;
  /// The fields that show their form for certain: `12` does not tell whether a 1 would be `01`.
  int clear_fields = 0;
  int day = 0;
  /// The year, if it has two digits.
  std::optional<int> short_year;
};

inline constexpr int usual_first_year = 1969;

/// Three fields in the order that `reading` gives, and perhaps a time of day. A month's name may
/// stand only where the month belongs. A year of two digits lies in the hundred from `first_year`.
std::optional<WrittenDate> read_written_date(std::string_view text, Reading reading,
                                             int first_year = usual_first_year);

int first_year_of(std::string_view pattern);
/// The pattern has a year, and names no first one yet.
std::string with_first_year(std::string pattern, int first_year);

/// The moment lies in a year of four digits.
std::string write_date(std::string_view pattern, double seconds);

}  // namespace bayes
