#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/text/notation.hpp"

// In a pattern, %Y and %y are the year in four digits and in two, %b and %B the month's short and
// whole English name, and %p is AM or PM. %m, %d, %H, %I, %M and %S are the month, the day, the
// hour of 24 and of 12, the minute and the second in two digits; %n, %e, %k and %l are the first
// four of those without a leading zero.

namespace bayes {

struct WrittenDate {
  std::string plain;
  std::string pattern;
  /// The fields that show their form for certain: `12` does not tell whether a 1 would be `01`.
  int clear_fields = 0;
};

/// Three fields in the order that `reading` gives, and perhaps a time of day. A month's name may
/// stand only where the month belongs. Years of two digits lie from 1969 to 2068, as in POSIX.
std::optional<WrittenDate> read_written_date(std::string_view text, Reading reading);

/// The moment lies in a year of four digits.
std::string write_date(std::string_view pattern, double seconds);

}  // namespace bayes
