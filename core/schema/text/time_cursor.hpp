#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bayes {

/// Consumes the text of a timestamp or an interval from the front.
struct TimeCursor {
  std::string_view rest;

  bool skip(std::string_view prefix) {
    if (!rest.starts_with(prefix)) return false;
    rest.remove_prefix(prefix.size());
    return true;
  }

  /// The longest run of these characters, up to `longest`.
  std::string_view take(std::string_view characters, std::size_t longest = std::string_view::npos) {
    const std::string_view run =
        rest.substr(0, std::min(rest.find_first_not_of(characters), longest));
    rest.remove_prefix(run.size());
    return run;
  }

  /// -1 after a minus, else 1.
  int sign() {
    if (skip("-")) return -1;
    skip("+");
    return 1;
  }

  /// An unsigned number of `shortest` to `longest` digits, and at most 18.
  std::optional<std::int64_t> integer(std::size_t shortest, std::size_t longest = 18) {
    const std::string_view digits = take("0123456789", longest);
    if (digits.size() < shortest) return std::nullopt;
    std::int64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  }

  /// A decimal point and its digits; 0 when none comes next.
  double fraction() {
    const char* point = rest.data();
    double value = 0;
    if (skip(".") && !take("0123456789").empty()) std::from_chars(point, rest.data(), value);
    return value;
  }

  /// `H:MM[:SS[.F]]` in microseconds. The hours may be as many as an interval has.
  std::optional<std::int64_t> clock() {
    const auto hours = integer(1, 10);
    const auto minutes = hours && skip(":") ? integer(2, 2) : std::nullopt;
    if (!hours || !minutes || *minutes > 59) return std::nullopt;
    const bool has_seconds = skip(":");
    const auto seconds = has_seconds ? integer(1, 2) : 0;
    if (!seconds || *seconds > 60) return std::nullopt;
    const std::int64_t part = has_seconds ? std::llrint(fraction() * 1e6) : 0;
    std::int64_t total = 0;
    if (__builtin_mul_overflow(*hours * 3600 + *minutes * 60 + *seconds, 1'000'000, &total) ||
        __builtin_add_overflow(total, part, &total)) {
      return std::nullopt;
    }
    return total;
  }
};

}  // namespace bayes
