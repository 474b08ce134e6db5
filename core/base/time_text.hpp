#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bayes {

/// ISO 8601 in UTC, without the parts of the time of day that are zero.
std::string format_moment(double seconds);
/// `2024-02-29`, then optionally a time of day and an offset from UTC.
std::optional<double> parse_moment(std::string_view text);

/// `3 days 04:00`, which PostgreSQL reads under every IntervalStyle.
std::string format_duration(double seconds);
/// Numbers with units from seconds to years, then optionally `HH:MM[:SS]`.
std::optional<double> parse_duration(std::string_view text);

}  // namespace bayes
