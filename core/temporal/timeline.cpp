#include "temporal/timeline.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/sort.hpp"
#include "data/row_selection.hpp"

namespace bayes {
namespace {

constexpr double seconds_per_month = 30.436875 * seconds_per_day;
/// A time may lie this many steps off the clock, as jitter and summer time make it.
constexpr double most_drift = 0.25;
/// A clock is regular if this share of the gaps are whole steps, and this share are one step.
constexpr double least_whole_share = 0.98;
constexpr double least_single_share = 1.0 / 3;
/// So few gaps between whole numbers are taken to count steps of 1, unless they are all equal.
constexpr std::size_t few_gaps = 10;
constexpr std::size_t most_judged_gaps = 20'000;
constexpr double most_absent_per_row = 20;
constexpr double most_further_absent = 1e6;
constexpr const char* rows_hint =
    "To take each row for the next step whenever it comes, pass options => '{\"clock\": "
    "\"rows\"}'.";

struct TimedRow {
  double time;
  std::uint32_t row;
};

Clock clock_of(std::vector<double> gaps, ValueType type) {
  if (gaps.empty()) return {};
  std::ranges::sort(gaps);
  const bool are_equal = gaps.front() == gaps.back();
  if (type == ValueType::integer && gaps.size() <= few_gaps && (!are_equal || gaps.size() < 2) &&
      gaps.back() <= few_gaps)
    return {ClockKind::fixed, 1};
  const double short_gap = gaps[gaps.size() / 5];
  const auto first = std::ranges::lower_bound(gaps, (1 - most_drift) * short_gap);
  const auto last = std::ranges::upper_bound(gaps, (1 + most_drift) * short_gap);
  const double step = first[(last - first) / 2];
  const auto is_whole = [&](double gap) {
    return gap > step / 2 && std::abs(std::remainder(gap, step)) <= most_drift * step;
  };
  const auto count = static_cast<double>(gaps.size());
  if (static_cast<double>(last - first) < least_single_share * count) return {ClockKind::rows};
  const double months = std::round(step / seconds_per_month);
  if (is_moment(type) && months >= 1 &&
      std::abs(step - months * seconds_per_month) < 1.5 * seconds_per_day &&
      (*first != last[-1] || months >= 12 || gaps.size() <= 2))
    return {ClockKind::months, months * seconds_per_month};
  const bool is_regular =
      static_cast<double>(std::ranges::count_if(gaps, is_whole)) >= least_whole_share * count;
  return is_regular ? Clock{ClockKind::fixed, step} : Clock{ClockKind::rows};
}

/// Whether these are months or weeks such as 202412 and 202501, which are one step apart.
bool joins_year_and_part(const std::vector<TimedRow>& rows) {
  const auto is_part = [](const TimedRow& row) {
    return row.time > 190'000 && row.time < 220'000 && std::fmod(row.time, 100) >= 1 &&
           std::fmod(row.time, 100) <= 53;
  };
  return std::ranges::all_of(rows, is_part) && std::ranges::any_of(rows, [&](const TimedRow& row) {
           return std::floor(row.time / 100) != std::floor(rows[0].time / 100);
         });
}

/// The last day of a month leads to the last of another.
double months_later(double time, double months) {
  using std::chrono::sys_days;
  constexpr double farthest_seconds = 2e11;
  if (std::abs(time) + months * seconds_per_month > farthest_seconds)
    return time + months * seconds_per_month;
  const double day = std::floor(time / seconds_per_day);
  const std::chrono::year_month_day date{sys_days(std::chrono::days(static_cast<int>(day)))};
  const auto month = date.year() / date.month() + std::chrono::months(static_cast<int>(months));
  const std::chrono::day end = (month / std::chrono::last).day();
  const bool is_last = date.day() == (date.year() / date.month() / std::chrono::last).day();
  const sys_days later = month / (is_last ? end : std::min(date.day(), end));
  return time + (static_cast<double>(later.time_since_epoch().count()) - day) * seconds_per_day;
}

/// `starts` gets each series' first row.
std::vector<TimedRow> sorted_rows(const SeriesRows& source, std::vector<std::size_t>& starts,
                                  Context& context) {
  const RawColumn& times = source.times();
  starts.assign(source.series_count() + 1, 0);
  for (const std::uint32_t series : source.series) ++starts[series + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  starts.back() = source.table.rows;
  std::vector<std::size_t> next = starts;
  std::vector<TimedRow> sorted(source.table.rows);
  for_each_step(sorted.size(), context, [&](std::size_t row) {
    sorted[next[source.series.empty() ? 0 : source.series[row]]++] = {
        times.number_at(row), static_cast<std::uint32_t>(row)};
  });
  const auto is_earlier = [](const TimedRow& a, const TimedRow& b) { return a.time < b.time; };
  context.parallel_for(starts.size() - 1, [&](std::size_t series, int) {
    const std::span own(sorted.data() + starts[series], sorted.data() + starts[series + 1]);
    if (!std::ranges::is_sorted(own, is_earlier)) cancellable_sort(own, is_earlier, context);
  });
  return sorted;
}

/// "1 day", "3 months" or "rows".
std::string describe_clock(const Timeline& timeline) {
  const Clock& clock = timeline.clock;
  if (clock.kind == ClockKind::months) {
    const double months = std::round(clock.step / seconds_per_month);
    return fmt::format("{} month{}", months, months == 1 ? "" : "s");
  }
  if (!clock.is_regular()) return "rows";
  const bool is_time = is_moment(timeline.type) || is_interval(timeline.type);
  return format_value(clock.step, is_time ? ValueType::interval : ValueType::real);
}

}  // namespace

const RawColumn& SeriesRows::times() const {
  const RawColumn& column = table.columns[table.require(order_by)];
  const auto refuse = [&](std::string_view fault, const char* hint) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("column {} cannot order the rows: it {}", quote(order_by), fault),
                hint);
  };
  const auto is_finite = [](double time) { return std::abs(time) < 1e100; };
  const bool is_empty = distinct_values(column) == 0 && column.unreadable.empty();
  if (!is_empty && (!is_quantity(column.info.type) || !column.unreadable.empty()))
    refuse("holds neither numbers nor times",
           "Cast it in the source. From integers of over 15 digits, subtract the least.");
  if (!std::ranges::all_of(column.numbers, is_finite) || column.codes.has_nulls())
    refuse("has NULLs or infinite values", "Leave those rows out.");
  return column;
}

SeriesRows SeriesRows::select(std::span<const std::uint32_t> rows, Context& context) const {
  SeriesRows part{select_rows(table, rows, context), order_by, group_by};
  part.memory = context.reserve(static_cast<double>(memory.bytes()), "the keys of the series");
  part.keys = keys;
  for (std::size_t place = 0; !group_by.empty() && place < rows.size(); ++place)
    part.series.push_back(series[rows[place]]);
  return part;
}

Timeline::Timeline(const SeriesRows& source, Clock given, Context& context)
    : clock(given), type(source.times().info.type) {
  const auto row_count = static_cast<double>(source.table.rows);
  const Reservation sorting =
      context.reserve(16 * row_count + 24.0 * source.series_count(), "ordering the rows");
  std::vector<std::size_t> firsts;
  const std::vector<TimedRow> sorted = sorted_rows(source, firsts, context);
  const auto for_each_gap = [&](const auto& visit) {
    for (std::size_t series = 0; series + 1 < firsts.size(); ++series) {
      for (std::size_t place = firsts[series] + 1; place < firsts[series + 1]; ++place) {
        context.poll_every(place);
        visit(series, place, sorted[place].time - sorted[place - 1].time);
      }
    }
  };
  std::vector<double> gaps;
  const std::size_t stride = (sorted.size() / most_judged_gaps) | 1;
  for_each_gap([&](std::size_t series, std::size_t place, double gap) {
    if (gap > 0 && (stride == 1 || scramble(place) % stride == 0)) gaps.push_back(gap);
    if (gap > 0) return;
    throw Error(ErrorKind::unusable_data,
                "two rows are " + describe_moment(source, series, sorted[place].time),
                source.group_by.empty()
                    ? "If the rows are of several series, name their key as group_by."
                    : "A series has one row for each time. Combine them with GROUP BY.");
  });
  if (clock.kind == ClockKind::unknown && type == ValueType::integer &&
      joins_year_and_part(sorted)) {
    throw Error(
        ErrorKind::unusable_data,
        fmt::format(
            "column {} looks like years with their months or weeks, which are no steps of a clock",
            quote(source.order_by)),
        "Make it a date in the source, as in to_date(month::text, 'YYYYMM'). If it does count "
        "steps, pass options => '{\"step\": 1}'.");
  }
  if (clock.kind == ClockKind::unknown) clock = clock_of(std::move(gaps), type);

  double absent = 0;
  if (clock.is_regular()) {
    for_each_gap([&](std::size_t series, std::size_t place, double gap) {
      if (gap == clock.step) return;
      const double steps = steps_between(0, gap);
      absent += steps - 1;
      if (steps >= 1 && absent <= most_absent_per_row * row_count + most_further_absent) return;
      throw Error(steps < 1 ? ErrorKind::unusable_data : ErrorKind::limit_exceeded,
                  fmt::format("the row {} comes {:.3g} steps of the clock after the one before{}",
                              describe_moment(source, series, sorted[place].time), gap / clock.step,
                              steps < 1 ? "" : ", which makes too many absent steps"),
                  rows_hint);
    });
  }
  memory = context.reserve(12 * (row_count + absent) + 8.0 * firsts.size(), "the steps");
  rows.reserve(static_cast<std::size_t>(row_count + absent));
  times.reserve(rows.capacity());
  for (std::size_t series = 0; series + 1 < firsts.size(); ++series) {
    starts.push_back(rows.size());
    for (std::size_t place = firsts[series]; place < firsts[series + 1]; ++place) {
      context.poll_every(place);
      if (absent > 0 && place > firsts[series]) {
        const double before = sorted[place - 1].time;
        const auto steps = static_cast<std::size_t>(steps_between(before, sorted[place].time));
        for (std::size_t step = 1; step < steps; ++step) {
          context.poll_every(step);
          rows.push_back(no_row);
          times.push_back(time_after(before, step));
        }
      }
      rows.push_back(sorted[place].row);
      times.push_back(sorted[place].time);
    }
  }
  starts.push_back(rows.size());
}

std::size_t Timeline::longest_series() const {
  std::size_t longest = 0;
  for (std::size_t series = 0; series < series_count(); ++series)
    longest = std::max(longest, length(series));
  return longest;
}

std::size_t Timeline::steps_until(std::size_t series, double time) const {
  const std::span own = std::span(times).subspan(starts[series], length(series));
  return std::ranges::upper_bound(own, time) - own.begin();
}

double Timeline::time_after(double time, std::size_t steps) const {
  const double length = static_cast<double>(steps) * clock.step;
  if (clock.kind == ClockKind::months)
    return months_later(time, std::round(length / seconds_per_month));
  return clock.is_regular() ? time + length : std::nan("");
}

bool Timeline::counts_days() const {
  return is_moment(type) &&
         (clock.kind == ClockKind::months ||
          (clock.kind == ClockKind::fixed && std::fmod(clock.step, seconds_per_day) == 0));
}

double Timeline::calendar_time(double time) const {
  // No zone's summer time takes its midnight across 12:30 in UTC, nor UTC's own noon.
  return counts_days() ? time + 11.5 * 3600 : time;
}

double Timeline::steps_between(double earlier, double later) const {
  return std::round((later - earlier) / clock.step);
}

Clock read_clock(Options& options) {
  const std::optional<double> step = options.number("step", 1e-9, 1e18);
  const ClockKind kind =
      choose("clock", options.text("clock").value_or(step ? "fixed" : "auto"), clock_kinds);
  if (kind == ClockKind::months)
    return {kind, std::max(std::round(step.value_or(1)), 1.0) * seconds_per_month};
  if (step.has_value() != (kind == ClockKind::fixed))
    throw Error(ErrorKind::invalid_argument, "the option step goes with the clock fixed or months");
  return {kind, step.value_or(0)};
}

Settings series_settings(const SeriesRows& source, const Timeline& timeline, int lags) {
  Settings settings{{"lags", static_cast<double>(lags)},
                    {"order_by", source.order_by},
                    {"clock", describe_clock(timeline)}};
  if (!source.group_by.empty()) settings["group_by"] = source.group_by;
  return settings;
}

std::string describe_moment(const SeriesRows& source, std::size_t series, double time) {
  const ValueType type = source.table.columns[source.table.require(source.order_by)].info.type;
  return fmt::format("at {} = {}{}", quote(source.order_by), format_value(time, type),
                     source.group_by.empty() ? "" : " in the series " + quote(source.keys[series]));
}

}  // namespace bayes
