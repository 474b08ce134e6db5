#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "inference/approximate/sample_batch.hpp"

// The vectorised steps of sampling, each over one batch. Draws are the same on every processor.

namespace bayes {

template <class Value>
using PerSample = std::array<Value, SampleBatch::size>;

/// Random numbers are uniform below this.
inline constexpr double random_range = 0x1p31;

/// The sums of some samples' weights, and of their squares.
struct WeightSums {
  double weights = 0;
  double squares = 0;
};

/// Per state, the highest random number that selects it or an earlier one. `cpt_row` sums to 1.
void cumulative_thresholds(std::span<const double> cpt_row, std::span<std::int32_t> thresholds);

/// The random numbers that `key` selects.
void fill_random(std::uint64_t key, PerSample<std::int32_t>& numbers);

/// Appends a digit in base `radix` to each index.
void append_digit(PerSample<std::int32_t>& indices, int radix, SampleBatch::ConstColumn digits);

/// Draws each sample's state from its CPT row of `thresholds`, with the numbers that `key` selects.
void draw_from_cpt_rows(std::span<const std::int32_t> thresholds, int states,
                        const PerSample<std::int32_t>& cpt_rows, std::uint64_t key,
                        SampleBatch::Column drawn);

/// `weights` = exp(`log_weights` - `log_unit`), which is at most 1. Returns their sums.
WeightSums exponentiate(const PerSample<double>& log_weights, double log_unit,
                        PerSample<double>& weights);

/// Turns weights for draws from a prior into weights for draws from a mixture: the prior with the
/// probability `prior_share`, and else a distribution whose ratio to it is exp(`log_ratios`).
void divide_by_mixture(const PerSample<double>& log_ratios, double prior_share,
                       PerSample<double>& log_weights);

/// Adds each sample's weight to the sums of its state.
void tally_states(SampleBatch::ConstColumn states, const PerSample<double>& weights,
                  std::span<WeightSums> sums);

}  // namespace bayes
