#include "inference/approximate/sampling_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inference/approximate/sampling_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bayes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Integers = hn::ScalableTag<std::int32_t>;
using Doubles = hn::ScalableTag<double>;

/// Counter-based: Wellons's triple32 hash of each sample's position, keyed at two of its rounds.
HWY_INLINE hn::Vec<Integers> random_numbers(std::uint64_t key, std::size_t first) {
  const hn::RebindToUnsigned<Integers> tag;
  auto bits = hn::Iota(tag, 0U);
  bits = hn::Add(bits, hn::Set(tag, static_cast<std::uint32_t>(key + first)));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<17>(bits)), hn::Set(tag, 0xed5ad4bbU));
  bits = hn::Xor(bits, hn::Set(tag, static_cast<std::uint32_t>(key >> 32)));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<11>(bits)), hn::Set(tag, 0xac4c1b51U));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<15>(bits)), hn::Set(tag, 0x31848babU));
  return hn::BitCast(Integers(), hn::ShiftRight<1>(hn::Xor(bits, hn::ShiftRight<14>(bits))));
}

void fill_random_lanes(std::uint64_t key, std::int32_t* numbers) {
  const Integers tag;
  for (std::size_t first = 0; first < SampleBatch::size; first += hn::Lanes(tag)) {
    hn::StoreU(random_numbers(key, first), tag, numbers + first);
  }
}

void append_digit_lanes(std::int32_t* indices, int radix, const State* digits) {
  const Integers tag;
  for (std::size_t first = 0; first < SampleBatch::size; first += hn::Lanes(tag)) {
    const auto shifted = hn::Mul(hn::LoadU(tag, indices + first), hn::Set(tag, radix));
    hn::StoreU(hn::Add(shifted, hn::LoadU(tag, digits + first)), tag, indices + first);
  }
}

/// A branch-free binary search in every lane. No number exceeds a CPT row's last threshold.
void draw_lanes(const std::int32_t* thresholds, int cells, int states, const std::int32_t* cpt_rows,
                std::uint64_t key, State* drawn) {
  const Integers tag;
  // A table that fits a register is read by a shuffle, several times faster than by a gather.
  const bool in_register = static_cast<std::size_t>(cells) <= hn::Lanes(tag);
  const auto table =
      hn::GatherIndex(tag, thresholds, hn::Min(hn::Iota(tag, 0), hn::Set(tag, cells - 1)));
  const auto widest_step = static_cast<int>(std::bit_floor(static_cast<unsigned>(states - 1)));
  for (std::size_t first = 0; first < SampleBatch::size; first += hn::Lanes(tag)) {
    const auto numbers = random_numbers(key, first);
    const auto start = hn::Mul(hn::LoadU(tag, cpt_rows + first), hn::Set(tag, states));
    auto state = hn::Zero(tag);
    for (int step = widest_step; step > 0; step /= 2) {
      const auto probe = hn::Min(hn::Add(state, hn::Set(tag, step - 1)), hn::Set(tag, states - 1));
      const auto cell = hn::Add(start, probe);
      const auto threshold = in_register
                                 ? hn::TableLookupLanes(table, hn::IndicesFromVec(tag, cell))
                                 : hn::GatherIndex(tag, thresholds, cell);
      state = hn::Add(state, hn::IfThenElseZero(hn::Gt(numbers, threshold), hn::Set(tag, step)));
    }
    hn::StoreU(state, tag, drawn + first);
  }
}

WeightSums exponentiate_lanes(const double* log_weights, double log_unit, double* weights) {
  const Doubles tag;
  const auto negligible = hn::Set(tag, -300.0);
  auto sum = hn::Zero(tag);
  auto squares = hn::Zero(tag);
  for (std::size_t first = 0; first < SampleBatch::size; first += hn::Lanes(tag)) {
    const auto power = hn::Sub(hn::LoadU(tag, log_weights + first), hn::Set(tag, log_unit));
    const auto weight =
        hn::IfThenElseZero(hn::Gt(power, negligible), hn::Exp(tag, hn::Max(power, negligible)));
    hn::StoreU(weight, tag, weights + first);
    sum = hn::Add(sum, weight);
    squares = hn::MulAdd(weight, weight, squares);
  }
  return {hn::GetLane(hn::SumOfLanes(tag, sum)), hn::GetLane(hn::SumOfLanes(tag, squares))};
}

void divide_lanes(const double* log_ratios, double prior_share, double* log_weights) {
  const Doubles tag;
  const auto prior = hn::Set(tag, std::log(prior_share));
  const auto other_share = hn::Set(tag, std::log1p(-prior_share));
  for (std::size_t first = 0; first < SampleBatch::size; first += hn::Lanes(tag)) {
    const auto other = hn::Add(hn::LoadU(tag, log_ratios + first), other_share);
    const auto higher = hn::Max(prior, other);
    const auto gap = hn::Max(hn::Sub(hn::Min(prior, other), higher), hn::Set(tag, -300.0));
    const auto mixture = hn::Add(higher, hn::Log1p(tag, hn::Exp(tag, gap)));
    hn::StoreU(hn::Sub(hn::LoadU(tag, log_weights + first), mixture), tag, log_weights + first);
  }
}

WeightSums sum_state_lanes(const State* states, State state, const double* weights) {
  const Doubles tag;
  const hn::Rebind<std::int32_t, Doubles> narrow;
  const auto wanted = hn::Set(tag, static_cast<double>(state));
  auto sum = hn::Zero(tag);
  auto squares = hn::Zero(tag);
  for (std::size_t first = 0; first < SampleBatch::size; first += hn::Lanes(tag)) {
    const auto matches = hn::Eq(hn::PromoteTo(tag, hn::LoadU(narrow, states + first)), wanted);
    const auto weight = hn::IfThenElseZero(matches, hn::LoadU(tag, weights + first));
    sum = hn::Add(sum, weight);
    squares = hn::Add(squares, hn::Mul(weight, weight));
  }
  return {hn::GetLane(hn::SumOfLanes(tag, sum)), hn::GetLane(hn::SumOfLanes(tag, squares))};
}

}  // namespace bayes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes {

HWY_EXPORT(fill_random_lanes);
HWY_EXPORT(append_digit_lanes);
HWY_EXPORT(draw_lanes);
HWY_EXPORT(exponentiate_lanes);
HWY_EXPORT(divide_lanes);
HWY_EXPORT(sum_state_lanes);

void cumulative_thresholds(std::span<const double> cpt_row, std::span<std::int32_t> thresholds) {
  double total = 0;
  for (const double probability : cpt_row) total += probability;
  // Dividing by the total makes the last possible state's share exactly 1, whatever the rounding.
  double sum = 0;
  for (std::size_t state = 0; state < cpt_row.size(); ++state) {
    sum += cpt_row[state];
    thresholds[state] =
        static_cast<std::int32_t>(static_cast<std::int64_t>(sum / total * random_range) - 1);
  }
}

void fill_random(std::uint64_t key, PerSample<std::int32_t>& numbers) {
  HWY_DYNAMIC_DISPATCH(fill_random_lanes)(key, numbers.data());
}

void append_digit(PerSample<std::int32_t>& indices, int radix, SampleBatch::ConstColumn digits) {
  HWY_DYNAMIC_DISPATCH(append_digit_lanes)(indices.data(), radix, digits.data());
}

void draw_from_cpt_rows(std::span<const std::int32_t> thresholds, int states,
                        const PerSample<std::int32_t>& cpt_rows, std::uint64_t key,
                        SampleBatch::Column drawn) {
  const auto draw = HWY_DYNAMIC_DISPATCH(draw_lanes);
  draw(thresholds.data(), static_cast<int>(thresholds.size()), states, cpt_rows.data(), key,
       drawn.data());
}

WeightSums exponentiate(const PerSample<double>& log_weights, double log_unit,
                        PerSample<double>& weights) {
  return HWY_DYNAMIC_DISPATCH(exponentiate_lanes)(log_weights.data(), log_unit, weights.data());
}

void divide_by_mixture(const PerSample<double>& log_ratios, double prior_share,
                       PerSample<double>& log_weights) {
  HWY_DYNAMIC_DISPATCH(divide_lanes)(log_ratios.data(), prior_share, log_weights.data());
}

void tally_states(SampleBatch::ConstColumn states, const PerSample<double>& weights,
                  std::span<WeightSums> sums) {
  // With few states, a vector pass for each beats additions that wait for each other in memory.
  constexpr std::size_t few_states = 6;
  if (sums.size() <= few_states) {
    for (State state = 0; state < std::ssize(sums); ++state) {
      const WeightSums added =
          HWY_DYNAMIC_DISPATCH(sum_state_lanes)(states.data(), state, weights.data());
      sums[state].weights += added.weights;
      sums[state].squares += added.squares;
    }
    return;
  }
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    sums[states[sample]].weights += weights[sample];
    sums[states[sample]].squares += weights[sample] * weights[sample];
  }
}

}  // namespace bayes
#endif
