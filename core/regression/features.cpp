#include "regression/features.hpp"

namespace bayes {
namespace {

constexpr int hours_per_day = 24;
constexpr int days_per_week = 7;
constexpr int seasons_per_year = 12;
constexpr double days_per_year = 365.2425;

/// The place of a moment within a cycle of that many days, which began on 1970-01-01.
double days_into_cycle(double days, double cycle) {
  return days - cycle * std::floor(days / cycle);
}

double calendar_value(FeatureKind kind, double seconds) {
  // Beyond the years that a timestamp holds, a double has no digits left for the hour.
  constexpr double farthest_seconds = 1e13;
  if (!(std::abs(seconds) < farthest_seconds)) return no_value;
  const double day = std::floor(seconds / seconds_per_day);
  if (kind == FeatureKind::hour)
    return (seconds - day * seconds_per_day) / (seconds_per_day / hours_per_day);
  constexpr int thursday = 3;
  if (kind == FeatureKind::weekday) return days_into_cycle(day + thursday, days_per_week);
  return days_into_cycle(day + 0.5, days_per_year) * (seasons_per_year / days_per_year);
}

}  // namespace

int levels_of(const Feature& feature, const RegressionInput& input) {
  switch (feature.kind) {
    case FeatureKind::level:
      return static_cast<int>(input.levels.size());
    case FeatureKind::hour:
      return hours_per_day;
    case FeatureKind::weekday:
      return days_per_week;
    case FeatureKind::season:
      return seasons_per_year;
    default:
      return 0;
  }
}

double derived_value(const Feature& feature, InputValue first, InputValue second) {
  const double value = first.value;
  if (feature.kind == FeatureKind::is_null) {
    if (!std::isnan(value)) return 0;
    return first.is_guess ? no_value : 1;
  }
  if (std::isnan(value)) return no_value;
  switch (feature.kind) {
    case FeatureKind::logarithm:
      return std::log(std::max(value - feature.origin, 0.0));
    case FeatureKind::is_level:
      return value == feature.other ? 1 : 0;
    case FeatureKind::statistic: {
      const int levels = static_cast<int>(feature.table.size());
      const int level = level_at(value, levels);
      return level == levels ? no_value : feature.table[level];
    }
    // A guess at a moment is a mean over months, which says nothing of its hour or of a delay.
    case FeatureKind::hour:
    case FeatureKind::weekday:
    case FeatureKind::season:
      return first.is_guess ? no_value : calendar_value(feature.kind, value);
    case FeatureKind::difference:
      return first.is_guess || second.is_guess ? no_value : value - second.value;
    default:
      return no_value;
  }
}

}  // namespace bayes
