#include "discretize/rounding.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

namespace bayes {
namespace {

struct CutRange {
  double low;
  double high;
  double ideal;

  /// Whichever of two neighbouring round values is inside and nearer to the ideal.
  std::optional<double> better_of(double below, double above) const {
    const bool below_fits = below >= low && below <= high;
    const bool above_fits = above >= low && above <= high;
    if (below_fits && (!above_fits || ideal - below < above - ideal)) return below;
    return above_fits ? std::optional(above) : std::nullopt;
  }
};

/// The double that a reader of "digits e exponent" gets; NaN past the range of doubles.
double decimal_number(double digits, int exponent) {
  const std::string text =
      std::to_string(static_cast<long long>(digits)) + 'e' + std::to_string(exponent);
  double value = std::numeric_limits<double>::quiet_NaN();
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double roundest_decimal(const CutRange& range) {
  if (range.low <= 0 && range.high >= 0) return 0;
  const int leading =
      static_cast<int>(std::floor(std::log10(std::max(std::abs(range.low), std::abs(range.high)))));
  const int finest = std::max(leading - std::numeric_limits<double>::digits10,
                              std::numeric_limits<double>::min_exponent10);
  for (int exponent = leading; exponent >= finest; --exponent) {
    for (const double step : {5, 1}) {
      const double below = std::floor(range.ideal / std::pow(10.0, exponent) / step) * step;
      const auto found =
          range.better_of(decimal_number(below, exponent), decimal_number(below + step, exponent));
      if (found) return *found;
    }
  }
  return range.ideal;
}

/// Months count from the year 0.
double start_of_month(int months) {
  const int year = static_cast<int>(std::floor(months / 12.0));
  const std::chrono::sys_days day = std::chrono::year(year) / (months - 12 * year + 1) / 1;
  return static_cast<double>(day.time_since_epoch().count()) * seconds_per_day;
}

std::optional<double> roundest_month(const CutRange& range) {
  constexpr double calendar_seconds = 9e11;  // The calendar types end at the year 32767.
  if (std::abs(range.ideal) > calendar_seconds) return std::nullopt;
  const std::chrono::days days(static_cast<int>(std::floor(range.ideal / seconds_per_day)));
  const std::chrono::year_month_day date{std::chrono::sys_days(days)};
  const double months = 12.0 * static_cast<int>(date.year()) + static_cast<unsigned>(date.month());
  for (const int step : {120, 60, 12, 6, 3, 1}) {
    const int below = static_cast<int>(std::floor((months - 1) / step)) * step;
    if (auto found = range.better_of(start_of_month(below), start_of_month(below + step))) {
      return found;
    }
  }
  return std::nullopt;
}

double roundest_duration(const CutRange& range, bool round_days) {
  const double first_day = std::ceil(range.low / seconds_per_day);
  const double last_day = std::floor(range.high / seconds_per_day);
  if (round_days && first_day <= last_day) {
    const double ideal = std::clamp(range.ideal / seconds_per_day, first_day, last_day);
    return roundest_decimal({first_day, last_day, ideal}) * seconds_per_day;
  }
  for (const double step : {86400, 21600, 3600, 900, 300, 60, 15, 5, 1}) {
    const double below = std::floor(range.ideal / step) * step;
    if (const auto found = range.better_of(below, below + step)) return *found;
  }
  return roundest_decimal(range);
}

/// Whole months if any fit, and else days as they are counted after years and months.
double roundest_calendar_interval(const CutRange& range) {
  const auto around = [&](TimeUnit unit) {
    return whole_intervals_around(range.ideal, unit, Counting::calendar);
  };
  const std::int64_t months = duration_of(around(TimeUnit::month).below, Counting::calendar).months;
  for (const int step : {120, 60, 12, 6, 3, 1}) {
    const std::int64_t below = months - (months % step + step) % step;
    const auto found = range.better_of(seconds_of(Duration{.months = below}),
                                       seconds_of(Duration{.months = below + step}));
    if (found) return *found;
  }
  const WholeIntervals days = around(TimeUnit::day);
  return range.better_of(days.below, days.above).value_or(roundest_duration(range, false));
}

/// The least multiple of `grain` that has the same values below it.
double round_up(double cut, double grain) {
  return grain > 0 ? std::ceil(cut / grain) * grain : cut;
}

/// A point in the gap at a boundary, above the lower value however close the two are.
double point_in_gap(const SortedValues& sorted, std::size_t boundary, double share) {
  const double below = sorted.values[boundary - 1];
  const double above = sorted.values[boundary];
  return std::max(std::lerp(below, above, share), std::nextafter(below, above));
}

/// Halved, so that it cannot overflow.
double half_distance(double low, double high) {
  return high / 2 - low / 2;
}

}  // namespace

double roundest_between(double low, double high, double ideal, ValueType type) {
  const CutRange range{low, high, std::clamp(ideal, low, high)};
  if (type == ValueType::interval) return roundest_duration(range, true) + 0.0;
  if (type == ValueType::calendar_interval) return roundest_calendar_interval(range) + 0.0;
  if (!is_moment(type)) return roundest_decimal(range);
  const auto month = roundest_month(range);
  return month ? *month : roundest_duration(range, false);
}

std::vector<double> cuts_at_boundaries(const SortedValues& sorted,
                                       std::span<const std::size_t> boundaries, double slack) {
  const auto& cumulative = sorted.cumulative;
  const auto& values = sorted.values;
  std::vector<double> cuts;
  for (std::size_t index = 0; index < boundaries.size(); ++index) {
    const std::size_t boundary = boundaries[index];
    const std::size_t first = index > 0 ? boundaries[index - 1] : 0;
    const std::size_t last = index + 1 < boundaries.size() ? boundaries[index + 1] : sorted.size();
    const double movable =
        slack * std::min(sorted.weight(first, boundary), sorted.weight(boundary, last));
    std::size_t lowest = boundary;
    std::size_t highest = boundary;
    while (lowest - 1 > first && cumulative[boundary] - cumulative[lowest - 1] < movable) --lowest;
    while (highest + 1 < last && cumulative[highest + 1] - cumulative[boundary] < movable) {
      ++highest;
    }
    // A cut keeps to the middle of a wide gap, so that a new value near either side gets that
    // side's bin.
    const bool wide = half_distance(values[highest - 1], values[highest]) >
                      half_distance(values[first], values[last - 1]) / 10;
    const double low = round_up(point_in_gap(sorted, lowest, 0.25), sorted.grain);
    const double high = round_up(point_in_gap(sorted, highest, wide ? 0.75 : 1), sorted.grain);
    cuts.push_back(roundest_between(low, high, point_in_gap(sorted, boundary, 0.5), sorted.type));
  }
  return cuts;
}

double cut_beside_value(const SortedValues& sorted, std::size_t boundary, bool value_is_below) {
  const double above = sorted.values[boundary];
  if (!value_is_below) {
    if (sorted.grain > 0) return above;
    return roundest_between(point_in_gap(sorted, boundary, 0.9), above, above, sorted.type);
  }
  const double nearest = point_in_gap(sorted, boundary, 0);
  if (sorted.grain > 0) return std::max(sorted.values[boundary - 1] + sorted.grain, nearest);
  return roundest_between(point_in_gap(sorted, boundary, 0.01), point_in_gap(sorted, boundary, 0.1),
                          nearest, sorted.type);
}

std::vector<double> cuts_at_positions(const SortedValues& sorted,
                                      std::span<const double> positions) {
  std::vector<double> cuts;
  for (std::size_t index = 0; index < positions.size(); ++index) {
    const double position = positions[index];
    const double before = index > 0 ? positions[index - 1] : sorted.values.front();
    const double after = index + 1 < positions.size() ? positions[index + 1] : sorted.values.back();
    const double movable =
        2 * rounding_slack *
        std::max(0.0, std::min(half_distance(before, position), half_distance(position, after)));
    const double grain = granularity(sorted.type);
    const double low = round_up(position - movable, grain);
    const double high = std::max(low, -round_up(-position - movable, grain));
    const double cut = roundest_between(low, high, position, sorted.type);
    const bool repeats =
        !cuts.empty() && (cut <= cuts.back() ||
                          format_value(cut, sorted.type) == format_value(cuts.back(), sorted.type));
    if (cut > sorted.values.front() && cut <= sorted.values.back() && !repeats) cuts.push_back(cut);
  }
  return cuts;
}

}  // namespace bayes
