#include "schema/value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include <fmt/core.h>

#include "schema/text/interval_text.hpp"
#include "schema/text/time_text.hpp"

namespace bayes {
namespace {

/// `words` are lower-case ASCII.
bool spells_any(std::string_view text, std::initializer_list<std::string_view> words) {
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter;
  };
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(text, word, {}, lower); });
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || std::isnan(value)) return std::nullopt;
  return value;
}

}  // namespace

std::string format_value(double value, ValueType type) {
  if (type == ValueType::boolean) return value != 0 ? "true" : "false";
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  // Past any date or interval of the server's; only a hand-written cut lies there.
  const bool on_calendar = std::abs(value) < 1e16;
  if (on_calendar && is_moment(type)) return format_moment(moment_at(value));
  if (on_calendar && is_interval(type)) {
    return format_duration(duration_of(value, counting_of(type)));
  }
  return fmt::format("{}", value == 0 ? 0.0 : value);
}

std::optional<double> parse_value(std::string_view text, ValueType type) {
  const auto or_infinite = [&](const auto& time) -> std::optional<double> {
    if (time) return seconds_of(*time);
    const auto number = parse_number(text);
    return number && std::isinf(*number) ? number : std::nullopt;
  };
  switch (type) {
    case ValueType::boolean:
      if (spells_any(text, {"true", "t", "yes", "y"})) return 1;
      if (spells_any(text, {"false", "f", "no", "n"})) return 0;
      return std::nullopt;
    case ValueType::date:
    case ValueType::timestamp:
      return or_infinite(parse_moment(text));
    case ValueType::interval:
    case ValueType::calendar_interval:
      return or_infinite(parse_duration(text));
    default:
      return parse_number(text);
  }
}

bool means_null(std::string_view text, ValueType type) {
  // "Nan" is also a name and "nan" a language, so among words only the numeric spelling counts.
  if (text.empty() || text == "NaN") return true;
  return is_quantity(type) &&
         spells_any(text, {"nan", "na", "n/a", "#n/a", "nat", "null", "none", "?", "-", ".", "\\n",
                           "<na>", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"});
}

}  // namespace bayes
