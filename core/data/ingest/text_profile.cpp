#include "data/ingest/text_profile.hpp"

#include <cmath>
#include <limits>

#include "schema/text/interval_text.hpp"

namespace bayes {
namespace {

/// Postal codes, telephone numbers and keys with more digits than a double keeps.
bool looks_like_code(std::string_view number) {
  const bool leading_zero =
      number.size() > 1 && number[0] == '0' && number[1] >= '0' && number[1] <= '9';
  const bool only_digits = number.find_first_not_of("+-0123456789") == std::string_view::npos;
  const std::size_t digits = number.size() - (number[0] == '-' || number[0] == '+' ? 1 : 0);
  return leading_zero || (only_digits && (digits > 15 || (number[0] == '+' && digits > 6)));
}

}  // namespace

std::optional<double> TextProfile::read(std::string_view text) {
  if (scale_ == ValueType::text) return std::nullopt;
  for (const ValueType scale : {ValueType::real, ValueType::timestamp, ValueType::interval}) {
    if (scale == ValueType::interval && !is_plainly_duration(text)) break;
    const auto value = parse_value(text, scale);
    if (!value) continue;
    if (std::isinf(*value)) return value;  // Fits every scale.
    if (scale_.value_or(scale) != scale || (scale == ValueType::real && looks_like_code(text)))
      break;
    scale_ = scale;
    const double steps = scale == ValueType::real ? *value : *value / seconds_per_day;
    has_fractions_ |= steps != std::trunc(steps);
    if (scale == ValueType::interval && !has_months_) {
      has_months_ = parse_duration(text).value_or(Duration{}).months != 0;
    }
    return value;
  }
  if (means_null(text, ValueType::real)) {
    has_markers_ = true;
    return std::numeric_limits<double>::quiet_NaN();
  }
  scale_ = ValueType::text;
  return std::nullopt;
}

ValueType TextProfile::type() const {
  if (scale_ == ValueType::real && !has_fractions_) return ValueType::integer;
  if (scale_ == ValueType::timestamp && !has_fractions_) return ValueType::date;
  if (scale_ == ValueType::interval && has_months_) return ValueType::calendar_interval;
  return scale_.value_or(ValueType::text);
}

}  // namespace bayes
