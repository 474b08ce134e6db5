#pragma once

#include <string>
#include <vector>

#include "base/options.hpp"
#include "data/raw_table.hpp"
#include "model/dynamics.hpp"

namespace bayes {

/// A source's rows, with the series that each belongs to.
struct SeriesRows {
  RawTable table;
  std::string order_by;
  /// Empty for a single series.
  std::string group_by{};
  /// The series' keys, and each row's position among them. Neither without `group_by`.
  std::vector<std::string> keys{};
  std::vector<std::uint32_t> series{};
  Reservation memory{};

  std::size_t series_count() const { return group_by.empty() ? 1 : keys.size(); }
  /// Throws `unusable_data` unless every row has a finite time.
  const RawColumn& times() const;
  /// The listed rows, with all the keys.
  SeriesRows select(std::span<const std::uint32_t> rows, Context& context) const;
};

/// The rows in the order of their series and times. On a regular clock, a step may have no row.
struct Timeline {
  static constexpr std::uint32_t no_row = -1;

  /// An `unknown` clock is found from the times. Throws `unusable_data` for two rows in one step.
  Timeline(const SeriesRows& source, Clock given, Context& context);

  std::size_t size() const { return rows.size(); }
  std::size_t series_count() const { return starts.size() - 1; }
  std::size_t length(std::size_t series) const { return starts[series + 1] - starts[series]; }
  std::size_t longest_series() const;
  /// How many steps of a series come no later than `time`.
  std::size_t steps_until(std::size_t series, double time) const;
  /// The time that many steps later; NaN unless the clock is regular.
  double time_after(double time, std::size_t steps) const;
  /// Whether steps are whole days or months, whose times may be those of any zone.
  bool counts_days() const;
  /// A moment in the day and the hour that a step stands for.
  double calendar_time(double time) const;
  /// The nearest whole number of steps between two times of a regular clock.
  double steps_between(double earlier, double later) const;

  Clock clock;
  ValueType type;
  /// Each series' first step, and where the last ends. A series may be empty.
  std::vector<std::size_t> starts;
  /// By step.
  std::vector<std::uint32_t> rows;
  std::vector<double> times;
  Reservation memory;
};

/// Reads the options `clock` and `step`.
Clock read_clock(Options& options);

/// What a model records of its series: `lags`, `order_by`, `group_by` and `clock`.
Settings series_settings(const SeriesRows& source, const Timeline& timeline, int lags);

/// `at 2024-03-01 in the series "7"`.
std::string describe_moment(const SeriesRows& source, std::size_t series, double time);

}  // namespace bayes
