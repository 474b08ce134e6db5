#include "schema/text/number_notation.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/core.h>

namespace bayes {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
/// Each comes before those that it begins with.
constexpr std::string_view units[] = {
    "%",   "$",   "€",   "£",   "¥",   "₹",   "₩",   "₽", "₺",   "₪",   "US$", "R$",  "A$", "C$",
    "USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "SEK", "NOK", "DKK", "PLN", "zł", "kr"};
/// The space, and its no-break, narrow and thin forms.
constexpr std::string_view blanks[] = {" ", "\u00a0", "\u202f", "\u2009"};
constexpr std::string_view minus_signs[] = {"-", "\u2212"};
constexpr std::string_view group_marks[] = {",", ".", "'", "\u2019"};

/// Takes one of the `options` off the front of the text, and returns it.
std::string_view take_any(std::string_view& text, std::span<const std::string_view> options) {
  for (const std::string_view option : options) {
    if (!text.starts_with(option)) continue;
    const std::string_view taken = text.substr(0, option.size());
    text.remove_prefix(option.size());
    return taken;
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(decimal_digits));
  text.remove_prefix(digits.size());
  return digits;
}

/// Reads what stands before and after the digits. False for anything but a sign and a unit.
bool read_surroundings(std::string_view before, std::string_view after, WrittenNumber& number) {
  std::string signs;
  for (std::string_view rest : {before, after}) {
    while (!rest.empty()) {
      if (const std::string_view unit = take_any(rest, units); !unit.empty()) {
        if (!std::exchange(number.unit, unit).empty()) return false;
      } else if (!take_any(rest, minus_signs).empty()) {
        signs += '-';
      } else if (take_any(rest, blanks).empty()) {
        signs += rest.front();
        rest.remove_prefix(1);
      }
    }
    signs += '#';
  }
  if (signs == "-##" || signs == "#-#" || signs == "(#)#") number.plain = "-";
  return !number.plain.empty() || signs == "##" || signs == "+##";
}

/// Groups have three digits, except the first, and the middle ones of Indian lakhs.
bool read_whole_part(std::string_view& text, char decimal_mark, WrittenNumber& number) {
  std::string_view group = take_digits(text);
  number.plain += group;
  if (group.size() > 1 && group.front() == '0') return false;
  const bool may_have_groups = !group.empty() && group.size() <= 3 && group != "0";
  while (!text.empty() && text.front() != decimal_mark) {
    std::string_view separator = take_any(text, group_marks);
    if (separator.empty()) separator = take_any(text, blanks);
    if (!may_have_groups || separator.empty() ||
        (!number.separator.empty() && separator != number.separator))
      return false;
    number.separator = separator;
    group = take_digits(text);
    if (group.size() != 3 && (group.size() != 2 || separator != ",")) return false;
    number.plain += group;
  }
  return number.separator.empty() || group.size() == 3;
}

std::string with_digits(std::string_view pattern, std::string_view digits) {
  const std::size_t place = pattern.find('#');
  if (place == std::string_view::npos) return std::string(digits);
  return fmt::format("{}{}{}", pattern.substr(0, place), digits, pattern.substr(place + 1));
}

}  // namespace

std::optional<WrittenNumber> read_written_number(std::string_view text, Reading reading) {
  const char decimal_mark = reading == Reading::decimal_comma ? ',' : '.';
  std::size_t first = text.find_first_of(decimal_digits);
  if (first == std::string_view::npos) return std::nullopt;
  if (first > 0 && text[first - 1] == decimal_mark) --first;
  const std::size_t end = text.find_last_of(decimal_digits) + 1;
  WrittenNumber number;
  std::string_view digits = text.substr(first, end - first);
  if (!read_surroundings(text.substr(0, first), text.substr(end), number) ||
      !read_whole_part(digits, decimal_mark, number)) {
    return std::nullopt;
  }
  if (!digits.empty()) {
    digits.remove_prefix(1);
    number.decimals = static_cast<int>(digits.size());
    number.plain.append(".").append(take_digits(digits));
    if (!digits.empty()) return std::nullopt;
  }
  number.pattern = fmt::format("{}#{}", text.substr(0, first), text.substr(end));
  return number;
}

std::string write_number(const Notation& notation, double value) {
  // A mean has more digits than anyone wants to read, but a value of the column must keep its own.
  const double size = std::abs(value);
  std::string digits =
      size < 1e10 ? fmt::format("{:.14g}", size) : format_value(size, ValueType::real);
  if (parse_value(digits, ValueType::real) != size) digits = fmt::format("{:.10g}", size);
  if (digits.find('e') == std::string::npos) {
    const std::size_t point = std::min(digits.find('.'), digits.size());
    std::string decimals = digits.substr(std::min(point + 1, digits.size()));
    decimals.resize(std::max<std::size_t>(decimals.size(), notation.decimals), '0');
    digits.resize(point);
    for (std::size_t left = point; left > 3; left -= 3) digits.insert(left - 3, notation.separator);
    if (!decimals.empty())
      digits += (notation.reading == Reading::decimal_comma ? ',' : '.') + decimals;
  }
  if (value < 0 && !notation.negative_pattern.empty())
    return with_digits(notation.negative_pattern, digits);
  return (value < 0 ? "-" : "") + with_digits(notation.pattern, digits);
}

}  // namespace bayes
