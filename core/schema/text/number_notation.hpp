#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/text/notation.hpp"

namespace bayes {

struct WrittenNumber {
  std::string plain;
  /// The text with `#` for its digits, as in `($#)`.
  std::string pattern;
  /// A currency or a percent sign, or nothing. Like `separator`, it lies in the text that was read.
  std::string_view unit;
  std::string_view separator;
  int decimals = 0;
};

/// Digits, perhaps in groups, with at most one unit and a sign or accounting brackets around them.
/// `reading` says which mark begins the decimals.
std::optional<WrittenNumber> read_written_number(std::string_view text, Reading reading);

/// `value` is finite.
std::string write_number(const Notation& notation, double value);

}  // namespace bayes
