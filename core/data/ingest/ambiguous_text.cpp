#include "data/ingest/ambiguous_text.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "data/ingest/column_builder.hpp"

namespace bayes {
namespace {

/// More words than these among numbers make a column of codes.
constexpr std::size_t most_stray_words = 5;

bool has_a_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

/// `$1,200.50`, `12%` or `3,5`.
bool is_dressed_number(std::string_view text) {
  constexpr std::string_view allowed = "0123456789+-. ,%()$€£¥";
  return has_a_digit(text) && text.find_first_not_of(allowed) == std::string_view::npos &&
         text.find_first_of(allowed.substr(allowed.find(','))) != std::string_view::npos;
}

/// `1/31/24`, `2024/01/31` or `31.01.2024`, perhaps before a time.
bool is_local_date(std::string_view text) {
  const std::string_view day = text.substr(0, text.find(' '));
  const std::size_t last = day.find_last_of("/.-");
  if (last == std::string_view::npos || day.size() > 10 ||
      day.find_first_not_of("0123456789/.-") != std::string_view::npos) {
    return false;
  }
  return std::ranges::count(day, day[last]) == 2 && (day[last] == '/' || day.size() - last == 5);
}

}  // namespace

bool marks_a_gap(std::string_view text) {
  constexpr std::string_view also_words[] = {"none", "nan", "nat", "-", "."};
  return means_null(text, ValueType::real) && std::ranges::count(also_words, fold(text)) == 0;
}

std::string describe_unread_quantities(std::span<const std::string> labels) {
  std::size_t plain = 0;
  std::size_t dressed = 0;
  std::size_t dates = 0;
  std::vector<std::string_view> strays;
  TextProfile profile;
  for (const std::string& label : labels) {
    if (TextProfile extended = profile; extended.read(label)) {
      profile = extended;
      ++plain;
    } else if (is_local_date(label)) {
      ++dates;
    } else if (is_dressed_number(label)) {
      ++dressed;
    } else if (strays.emplace_back(label); strays.size() > most_stray_words) {
      return {};
    }
  }
  if (plain + dressed + dates <= few_values) return {};
  if (dates > dressed) return "dates with no one reading";
  if (dressed > 0 && strays.empty()) return "numbers with no one reading";
  const auto word = std::ranges::find_if_not(strays, has_a_digit);
  if (word == strays.end()) return {};
  const bool numbers =
      dressed > 0 || profile.type() == ValueType::integer || profile.type() == ValueType::real;
  return (numbers ? "numbers" : "times") + (" mixed with text such as " + quote(*word));
}

}  // namespace bayes
