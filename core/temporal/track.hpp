#pragma once

#include <functional>

#include "temporal/series_inference.hpp"

namespace bayes {

enum class TrackUse : std::uint8_t { all, past };
inline constexpr Choice<TrackUse> track_uses[] = {{"all", TrackUse::all}, {"past", TrackUse::past}};

/// What is inferred at one row.
struct TrackedRow {
  std::size_t series;
  /// Within the series, from 0.
  std::size_t step;
  double time;
  /// Laid out by `Wanted`.
  const double* answers;
  /// By wanted variable, its state on the likeliest path. Null when that is not known.
  const State* path;
  /// Of the row's values, given its past.
  double log_likelihood;
};

/// Smooths or filters each series, and visits its rows in order. Filtering keeps nothing of earlier
/// steps. Throws `OutOfReach` unless the method samples.
void track(const Slices& slices, const Series& all, const Wanted& wanted, TrackUse use,
           const SeriesMethod& method, const std::function<void(const TrackedRow&)>& visit,
           Context& context);

}  // namespace bayes
