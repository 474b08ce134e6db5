#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schema/time_value.hpp"

namespace bayes {

/// `HH:MM`, then the seconds and their fraction as far as they are not zero.
std::string format_clock(std::uint64_t microseconds);

/// ISO 8601 in UTC, without the parts of the time of day that are zero. Years before 1 end in `BC`,
/// as PostgreSQL writes them.
std::string format_moment(Moment moment);
/// `2024-02-29`, then optionally a time of day, an offset from UTC and `BC`. A year with a minus
/// counts as in ISO 8601, where 0 is 1 BC.
std::optional<Moment> parse_moment(std::string_view text);

}  // namespace bayes
