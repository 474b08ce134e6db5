#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/time_value.hpp"

namespace bayes {

/// `1 year 2 mons 3 days 04:00`, which PostgreSQL reads alike under every IntervalStyle.
std::string format_duration(Duration duration);

/// Reads what PostgreSQL writes under any IntervalStyle, and numbers with its units:
///
///   1 year 2 mons -3 days +04:05:06    @ 1 year 2 mons ago    1.5 years    24 Months    36h
///   P1Y2M-3DT4H5M6S                    +1-2 -3 +4:05:06       3 4:05:06    0
///
/// A fraction spills into the next shorter part as it does there. A number alone is refused, since
/// its unit would be a guess.
std::optional<Duration> parse_duration(std::string_view text);

/// Whether text that `parse_duration` reads can hardly be anything else: `3 days` or `04:05`, but
/// not `1-2`, `5m` or `P1D`, which may be a range, a length or a code.
bool is_plainly_duration(std::string_view text);

}  // namespace bayes
