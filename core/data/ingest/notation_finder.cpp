#include "data/ingest/notation_finder.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>
#include <vector>

#include "schema/text/date_notation.hpp"
#include "schema/text/number_notation.hpp"

namespace bayes {
namespace {

using Values = std::span<const std::string_view>;

/// The first of the commonest; empty for none.
std::string commonest(const std::map<std::string, int, std::less<>>& counts) {
  const auto found =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return found == counts.end() ? std::string() : found->first;
}

struct NumberFit {
  Notation notation;
  std::string_view unit{};
  bool has_marks = false;
  bool has_bare_numbers = false;
};

std::optional<NumberFit> fit_numbers(Values values, Reading reading) {
  NumberFit fit{{.reading = reading, .decimals = max_decimals}};
  std::map<std::string, int, std::less<>> patterns[2];
  std::map<std::string, int, std::less<>> separators;
  bool has_one_without_unit = false;
  for (const std::string_view value : values) {
    const std::optional<WrittenNumber> number = read_written_number(value, reading);
    if (!number || (!number->unit.empty() && !fit.unit.empty() && number->unit != fit.unit))
      return std::nullopt;
    if (!number->unit.empty()) fit.unit = number->unit;
    has_one_without_unit |=
        number->unit.empty() && parse_value(number->plain, ValueType::real) != 0;
    ++patterns[number->plain.starts_with('-') ? 1 : 0][number->pattern];
    if (!number->separator.empty()) ++separators[std::string(number->separator)];
    fit.notation.decimals = std::min(fit.notation.decimals, number->decimals);
    (value.find_first_of(".,") == std::string_view::npos ? fit.has_bare_numbers : fit.has_marks) =
        true;
  }
  // 0.5 beside 12% may be a half, or half a percent.
  if (fit.unit == "%" && has_one_without_unit) return std::nullopt;
  if (!fit.unit.empty())
    std::erase_if(patterns[0], [&](const auto& entry) {
      return entry.first.find(fit.unit) == std::string::npos;
    });
  fit.notation.pattern = commonest(patterns[0]);
  if (fit.notation.pattern.empty()) fit.notation.pattern = std::string(fit.unit) + "#";
  fit.notation.negative_pattern = commonest(patterns[1]);
  fit.notation.separator = commonest(separators);
  return fit;
}

std::optional<FoundNotation> find_number_notation(Values values) {
  const std::optional<NumberFit> point = fit_numbers(values, Reading::decimal_point);
  const std::optional<NumberFit> comma = fit_numbers(values, Reading::decimal_comma);
  if (!point && !comma) return std::nullopt;
  const NumberFit& fit = point ? *point : comma.value();
  const bool is_plain = std::ranges::all_of(values, [](std::string_view value) {
    return parse_value(value, ValueType::real).has_value();
  });
  // A few values such as `1,2` or `(3)` are more likely labels.
  if (!is_plain && fit.unit.empty() && values.size() <= few_values) return std::nullopt;
  FoundNotation found{fit.notation};
  if (is_plain) found.notation = {.decimals = fit.notation.decimals};
  if (!point || !comma || !fit.has_marks || fit.unit == "$" || fit.unit == "£") return found;
  if (fit.notation.separator == ",") {
    found.doubt =
        "commas are read as between thousands; if they begin the decimals, select replace(column, "
        "',', '.')";
  } else if (fit.has_bare_numbers || !is_plain) {
    found.doubt =
        "points are read as beginning the decimals; if they stand between thousands, select "
        "replace(column, '.', '')";
  }
  return found;
}

struct DateFit {
  Reading reading;
  std::string pattern{};
  std::bitset<100> short_years{};
  std::bitset<32> days{};
};

std::optional<DateFit> fit_dates(Values values, Reading reading) {
  DateFit fit{reading};
  std::pair<int, std::string> clearest;
  for (const std::string_view value : values) {
    std::optional<WrittenDate> date = read_written_date(value, reading);
    if (!date) return std::nullopt;
    clearest = std::max(clearest, {date->clear_fields, std::move(date->pattern)});
    if (date->short_year) fit.short_years.set(*date->short_year);
    fit.days.set(date->day);
  }
  fit.pattern = std::move(clearest.second);
  return fit;
}

/// Years of two digits up to 14 are of the 2000s, and those from 69 of the 1900s. Between them, the
/// century changes in the longest run of years that no date has, so that births from 45 to 05 and
/// contracts from 20 to 50 each keep their order.
FoundNotation with_century(const DateFit& fit) {
  constexpr int first_doubtful = 15;
  constexpr int last_doubtful = 68;
  int longest = 0;
  int first_year = 1930;
  for (int year = first_doubtful, run = 0; year <= last_doubtful; ++year) {
    run = fit.short_years[year] ? 0 : run + 1;
    if (run == 0 || run < longest) continue;
    longest = run;
    first_year = year == last_doubtful ? usual_first_year : 1901 + year - run / 2;
  }
  FoundNotation found{{fit.reading, with_first_year(fit.pattern, first_year)}};
  if (longest == 0) {
    found.doubt =
        "years of two digits are read as 1930 to 2029; if that is wrong, select to_date(column, "
        "...) with four-digit years";
  }
  return found;
}

std::optional<FoundNotation> find_date_notation(Values values) {
  // 24-01-31 also fits day_first. Its last field is the day if that takes a month's values, and
  // the first field does not.
  constexpr std::size_t shortest_month = 28;
  if (const auto fit = fit_dates(values, Reading::year_first);
      fit && (fit->short_years.none() ||
              (fit->days.count() >= shortest_month && fit->short_years.count() < shortest_month)))
    return with_century(*fit);
  const std::optional<DateFit> day_first = fit_dates(values, Reading::day_first);
  const std::optional<DateFit> month_first = fit_dates(values, Reading::month_first);
  if (day_first && month_first) {
    return FoundNotation{.doubt =
                             "no day is past 12, so the dates stay text; select to_date(column, "
                             "'DD/MM/YYYY') or to_date(column, 'MM/DD/YYYY')"};
  }
  if (!day_first && !month_first) return std::nullopt;
  return with_century(day_first ? *day_first : month_first.value());
}

}  // namespace

FoundNotation find_notation(std::span<const std::string_view> all_values) {
  std::vector<std::string_view> values;
  std::ranges::copy_if(all_values, std::back_inserter(values),
                       [](std::string_view value) { return !means_null(value, ValueType::real); });
  if (values.empty()) return {};
  const auto is_compact_date = [](std::string_view value) {
    return to_plain({Reading::compact_date}, value).has_value();
  };
  if (values.size() > few_values && std::ranges::all_of(values, is_compact_date))
    return {{Reading::compact_date}};
  if (auto found = find_number_notation(values)) return *std::move(found);
  const auto is_plain_moment = [](std::string_view value) {
    return parse_value(value, ValueType::timestamp).has_value();
  };
  if (std::ranges::all_of(values, is_plain_moment)) return {};
  return find_date_notation(values).value_or(FoundNotation{});
}

double truth_of(std::string_view value) {
  return parse_value(value, ValueType::boolean).value_or(value == "1" ? 1 : value == "0" ? 0 : -1);
}

bool are_mixed_booleans(std::span<const std::string_view> values) {
  constexpr std::size_t most_spellings = 30;
  if (values.size() <= 2 || values.size() > most_spellings) return false;
  std::set<std::string> folded;
  std::set<double> truths;
  for (const std::string_view value : values) {
    folded.insert(fold(value));
    truths.insert(truth_of(value));
  }
  // Without its opposite, F is a sex or a grade, and N a direction.
  const auto is_stray = [&](const char* letter, const char* partner) {
    return folded.contains(letter) && !folded.contains(partner) && !folded.contains("true") &&
           !folded.contains("yes");
  };
  return truths == std::set{0.0, 1.0} && !is_stray("f", "t") && !is_stray("n", "y");
}

bool may_be_versions(std::span<const std::string_view> values) {
  const std::set<std::string_view> all(values.begin(), values.end());
  bool has_tenth = false;
  for (const std::string_view value : values) {
    const std::size_t point = value.find('.');
    if (point == std::string_view::npos || value.size() - point < 3) continue;
    if (value[point + 1] == '0') return false;
    has_tenth |= value.ends_with('0') && all.contains(value.substr(0, value.size() - 1));
  }
  return has_tenth;
}

}  // namespace bayes
