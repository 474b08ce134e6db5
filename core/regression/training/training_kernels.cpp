#include "regression/training/training_kernels.hpp"

#include <algorithm>
#include <bit>

#include "regression/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regression/training/training_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "regression/lanes-inl.hpp"

#ifndef BAYES_TRAINING_KERNELS_ONCE
#define BAYES_TRAINING_KERNELS_ONCE
namespace bayes::training_kernels {

/// With one output, the gain is summed over this many leaves at a time.
constexpr int leaves_per_vector = 8;

/// A histogram holds, for each group of bins, the derivatives of this many leaves.
constexpr int leaves_per_group(int leaf_count, int outputs) {
  return outputs == 1 ? std::max(leaf_count, leaves_per_vector) : leaf_count;
}

}  // namespace bayes::training_kernels
#endif

HWY_BEFORE_NAMESPACE();
namespace bayes::training_kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lanes::HWY_NAMESPACE::with_vectors_dividing;
using Floats = hn::CappedTag<float, 16>;

template <class Tag>
HWY_INLINE void add_to(Tag tag, const float* from, std::size_t count, float* to) {
  for (std::size_t at = 0; at < count; at += hn::Lanes(tag)) {
    hn::StoreU(hn::Add(hn::LoadU(tag, to + at), hn::LoadU(tag, from + at)), tag, to + at);
  }
}

/// Calls `kernel(tag, width)` for a row's derivatives, with a constant width where that is small.
template <class Kernel>
HWY_INLINE void with_derivatives(int outputs, const Kernel& kernel) {
  const std::size_t width = derivative_width(outputs);
  if (width == 2) return kernel(hn::CappedTag<float, 2>(), std::integral_constant<size_t, 2>());
  if (width == 4) return kernel(hn::CappedTag<float, 4>(), std::integral_constant<size_t, 4>());
  if (width == 8) return kernel(hn::CappedTag<float, 8>(), std::integral_constant<size_t, 8>());
  kernel(Floats(), width);
}

float total_of(const float* values, std::size_t rows) {
  const Floats tag;
  auto sum = hn::Zero(tag);
  for (std::size_t row = 0; row < rows; row += hn::Lanes(tag))
    sum = hn::Add(sum, hn::LoadU(tag, values + row));
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

/// A uniform number for each row, from a hash of its position (MurmurHash3's finaliser).
HWY_INLINE hn::Vec<Floats> lots_from(std::uint32_t first) {
  const hn::RebindToUnsigned<Floats> words;
  auto bits = hn::Iota(words, first);
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(words, 0x85ebca6b));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(words, 0xc2b2ae35));
  const auto whole = hn::BitCast(hn::RebindToSigned<Floats>(), hn::ShiftRight<8>(bits));
  return hn::Mul(hn::ConvertTo(Floats(), whole), hn::Set(Floats(), 0x1p-24F));
}

std::size_t sample_rows(const Sampling& sampling, std::size_t first, std::size_t rows,
                        const float* sizes, const float* weights, const float* derivatives,
                        int outputs, std::uint32_t* drawn, float* drawn_derivatives) {
  const Floats floats;
  std::size_t count = 0;
  with_derivatives(outputs, [&](auto tag, auto width) HWY_ATTR {
    for (std::size_t block = first; block < first + rows; block += lane_multiple) {
      alignas(64) float scales[lane_multiple];
      std::uint64_t chosen = 0;
      for (std::size_t at = 0; at < lane_multiple; at += hn::Lanes(floats)) {
        const auto chance = hn::MulAdd(
            hn::LoadU(floats, sizes + block + at), hn::Set(floats, sampling.per_size),
            hn::Mul(hn::LoadU(floats, weights + block + at), hn::Set(floats, sampling.per_weight)));
        const auto one = hn::Set(floats, 1);
        hn::Store(hn::Max(hn::Div(one, chance), one), floats, scales + at);
        std::uint64_t bits = 0;
        const auto lots = lots_from(static_cast<std::uint32_t>(sampling.seed + block + at));
        hn::StoreMaskBits(floats, hn::Lt(lots, chance), reinterpret_cast<std::uint8_t*>(&bits));
        chosen |= bits << at;
      }
      for (; chosen != 0; chosen &= chosen - 1, ++count) {
        const std::size_t place = std::countr_zero(chosen);
        drawn[count] = static_cast<std::uint32_t>(block + place);
        for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
          hn::StoreU(hn::Mul(hn::LoadU(tag, derivatives + (block + place) * width + at),
                             hn::Set(tag, scales[place])),
                     tag, drawn_derivatives + count * width + at);
        }
      }
    }
  });
  return count;
}

void descend(const std::uint8_t* bins, int cut, std::size_t rows, std::uint8_t* leaves) {
  const hn::CappedTag<std::uint8_t, lane_multiple> tag;
  const auto last_low = hn::Set(tag, static_cast<std::uint8_t>(cut));
  for (std::size_t row = 0; row < rows; row += hn::Lanes(tag)) {
    const auto leaf = hn::LoadU(tag, leaves + row);
    const auto above = hn::SaturatedSub(hn::LoadU(tag, bins + row), last_low);
    hn::StoreU(hn::Add(hn::Add(leaf, leaf), hn::Min(above, hn::Set(tag, 1))), tag, leaves + row);
  }
}

/// `Count` histograms, each of `floats`.
template <std::size_t Count>
void fill_histograms(const Level& level, const Candidate* candidates, std::size_t floats,
                     float* histograms) {
  const hn::CappedTag<std::uint16_t, 32> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  const auto per_group = hn::Set(words, leaves_per_group(level.leaf_count, level.outputs));
  with_derivatives(level.outputs, [&](auto tag, auto width) HWY_ATTR {
    constexpr std::size_t block = 4 * lane_multiple;
    alignas(64) std::uint16_t cells[Count][block];
    for (std::size_t first = 0; first < level.rows; first += block) {
      const std::size_t rows = std::min(block, level.rows - first);
      for (std::size_t index = 0; index < Count; ++index) {
        const Candidate& candidate = candidates[index];
        for (std::size_t row = 0; row < rows; row += hn::Lanes(words)) {
          const auto bin = hn::PromoteTo(words, hn::LoadU(bytes, candidate.bins + first + row));
          const auto leaf = hn::PromoteTo(words, hn::LoadU(bytes, level.leaves + first + row));
          const auto group =
              hn::ShiftRightSame(hn::Add(bin, hn::Set(words, candidate.offset)), candidate.shift);
          hn::Store(hn::Add(hn::Mul(group, per_group), leaf), words, cells[index] + row);
        }
      }
      const float* derivatives = level.derivatives + first * width;
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
          const auto addend = hn::LoadU(tag, derivatives + row * width + at);
#pragma GCC unroll 4
          for (std::size_t index = 0; index < Count; ++index) {
            float* cell = histograms + index * floats + cells[index][row] * width + at;
            hn::StoreU(hn::Add(hn::LoadU(tag, cell), addend), tag, cell);
          }
        }
      }
    }
  });
}

/// `low` has each leaf's derivatives up to a cut, and `all` those of the whole leaf.
float gain_of_one_output(const Level& level, const float* low, const float* all) {
  const hn::CappedTag<float, leaves_per_vector> tag;
  const auto ridge = hn::Set(tag, level.ridge);
  auto gain = hn::Zero(tag);
  for (std::size_t leaf = 0; leaf < std::size_t(level.leaf_count); leaf += hn::Lanes(tag)) {
    hn::Vec<decltype(tag)> low_g, low_h, all_g, all_h;
    hn::LoadInterleaved2(tag, low + 2 * leaf, low_g, low_h);
    hn::LoadInterleaved2(tag, all + 2 * leaf, all_g, all_h);
    const auto high_g = hn::Sub(all_g, low_g);
    gain = hn::MulAdd(low_g, hn::Div(low_g, hn::Add(low_h, ridge)), gain);
    gain = hn::MulAdd(high_g, hn::Div(high_g, hn::Add(hn::Sub(all_h, low_h), ridge)), gain);
  }
  return hn::GetLane(hn::SumOfLanes(tag, gain));
}

float gain_of_classes(const Level& level, const float* low, const float* all) {
  const std::size_t width = score_width(level.outputs);
  float total = 0;
  with_vectors_dividing(static_cast<int>(width), [&](auto tag) HWY_ATTR {
    const std::size_t last = width - hn::Lanes(tag);
    const auto not_curvature = hn::FirstN(tag, hn::Lanes(tag) - 1);
    auto gain = hn::Zero(tag);
    for (int leaf = 0; leaf < level.leaf_count; ++leaf, low += width, all += width) {
      const auto low_scale = hn::Set(tag, 1 / (low[width - 1] + level.ridge));
      const auto high_scale = hn::Set(tag, 1 / (all[width - 1] - low[width - 1] + level.ridge));
      for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
        const auto low_g = hn::LoadU(tag, low + at);
        const auto high_g = hn::Sub(hn::LoadU(tag, all + at), low_g);
        const auto both = hn::MulAdd(hn::Mul(low_g, low_g), low_scale,
                                     hn::Mul(hn::Mul(high_g, high_g), high_scale));
        gain = hn::Add(gain, at == last ? hn::IfThenElseZero(not_curvature, both) : both);
      }
    }
    total = hn::GetLane(hn::SumOfLanes(tag, gain));
  });
  return total;
}

void find_cuts(const Level& level, std::span<Candidate> candidates, float* histograms) {
  const std::size_t per_group = static_cast<std::size_t>(derivative_width(level.outputs)) *
                                leaves_per_group(level.leaf_count, level.outputs);
  const std::size_t floats =
      per_group * std::ranges::max(candidates, {}, &Candidate::groups).groups;
  // Wide cells fill the cache with one histogram, and keep the adder busy by themselves.
  const std::size_t together = level.outputs < 8 ? candidates.size() : 1;
  for (std::size_t first = 0; first < candidates.size(); first += together) {
    std::fill_n(histograms, together * floats, 0.0F);
    constexpr decltype(&fill_histograms<1>) fills[candidates_per_pass] = {
        fill_histograms<1>, fill_histograms<2>, fill_histograms<3>, fill_histograms<4>};
    fills[together - 1](level, &candidates[first], floats, histograms);
    for (std::size_t index = 0; index < together; ++index) {
      Candidate& candidate = candidates[first + index];
      float* sums = histograms + index * floats;
      with_vectors_dividing(static_cast<int>(per_group), [&](auto tag) HWY_ATTR {
        for (int group = 1; group < candidate.groups; ++group)
          add_to(tag, sums + (group - 1) * per_group, per_group, sums + group * per_group);
      });
      const float* all = sums + (candidate.groups - 1) * per_group;
      candidate.gain = -1;
      for (int group = 0; group + 1 < candidate.groups; ++group) {
        const float* low = sums + group * per_group;
        const float gain = level.outputs == 1 ? gain_of_one_output(level, low, all)
                                              : gain_of_classes(level, low, all);
        if (gain <= candidate.gain) continue;
        candidate.gain = gain;
        candidate.cut = ((group + 1) << candidate.shift) - candidate.offset - 1;
      }
    }
  }
}

template <class Index>
HWY_INLINE void total_by_index(const Index* indexes, const float* derivatives, std::size_t rows,
                               int outputs, float* totals) {
  with_derivatives(outputs, [&](auto tag, auto width) HWY_ATTR {
    for (std::size_t row = 0; row < rows; ++row)
      add_to(tag, derivatives + row * width, width, totals + indexes[row] * width);
  });
}

void total_levels(const std::uint16_t* levels, const float* derivatives, std::size_t rows,
                  int outputs, float* totals) {
  total_by_index(levels, derivatives, rows, outputs, totals);
}

void total_leaves(const std::uint8_t* leaves, const float* derivatives, const float* weights,
                  std::size_t rows, int outputs, float* totals) {
  if (outputs == 1) return total_by_index(leaves, derivatives, rows, outputs, totals);
  const std::size_t width = score_width(outputs);
  with_vectors_dividing(static_cast<int>(width), [&](auto tag) HWY_ATTR {
    for (std::size_t row = 0; row < rows; ++row) {
      if (weights[row] == 0) continue;
      const auto per_weight = hn::Set(tag, 1 / weights[row]);
      float* total = totals + 2 * width * leaves[row];
      for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
        // A class's gradient is p or p - 1, so its curvature p (1 - p) is |g| (1 - |g|).
        const auto gradient = hn::LoadU(tag, derivatives + row * width + at);
        const auto curvature =
            hn::NegMulAdd(hn::Mul(gradient, per_weight), gradient, hn::Abs(gradient));
        hn::StoreU(hn::Add(hn::LoadU(tag, total + at), gradient), tag, total + at);
        hn::StoreU(hn::Add(hn::LoadU(tag, total + width + at), curvature), tag, total + width + at);
      }
    }
  });
}

template <class Index>
HWY_INLINE void add_by_index(const Index* indexes, const float* values, std::size_t rows,
                             int outputs, float* scores) {
  if (outputs == 1) {
    for (std::size_t row = 0; row < rows; ++row) scores[row] += values[indexes[row]];
    return;
  }
  with_derivatives(outputs, [&](auto tag, auto width) HWY_ATTR {
    for (std::size_t row = 0; row < rows; ++row)
      add_to(tag, values + indexes[row] * width, width, scores + row * width);
  });
}

void add_leaves(const std::uint8_t* leaves, const float* values, std::size_t rows, int outputs,
                float* scores) {
  add_by_index(leaves, values, rows, outputs, scores);
}

void add_levels(const std::uint16_t* levels, const float* values, std::size_t rows, int outputs,
                float* scores) {
  add_by_index(levels, values, rows, outputs, scores);
}

void add_slopes(const float* column, const float* slopes, std::size_t rows, int outputs,
                float* scores) {
  if (outputs == 1) {
    const Floats tag;
    const auto slope = hn::Set(tag, *slopes);
    for (std::size_t row = 0; row < rows; row += hn::Lanes(tag)) {
      hn::StoreU(hn::MulAdd(hn::LoadU(tag, column + row), slope, hn::LoadU(tag, scores + row)), tag,
                 scores + row);
    }
    return;
  }
  with_derivatives(outputs, [&](auto tag, auto width) HWY_ATTR {
    for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
      const auto slope = hn::LoadU(tag, slopes + at);
      for (std::size_t row = 0; row < rows; ++row) {
        float* score = scores + row * width + at;
        hn::StoreU(hn::MulAdd(hn::Set(tag, column[row]), slope, hn::LoadU(tag, score)), tag, score);
      }
    }
  });
}

void total_products(const float* column, const float* derivatives, std::size_t rows, int outputs,
                    float* totals) {
  if (outputs == 1) {
    const Floats tag;
    auto sum = hn::Zero(tag);
    for (std::size_t row = 0; row < rows; row += hn::Lanes(tag)) {
      hn::Vec<Floats> gradient, curvature;
      hn::LoadInterleaved2(tag, derivatives + 2 * row, gradient, curvature);
      sum = hn::MulAdd(hn::LoadU(tag, column + row), gradient, sum);
    }
    *totals += hn::GetLane(hn::SumOfLanes(tag, sum));
    return;
  }
  with_derivatives(outputs, [&](auto tag, auto width) HWY_ATTR {
    for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
      const auto product = [&](std::size_t row) HWY_ATTR {
        return hn::Mul(hn::Set(tag, column[row]), hn::LoadU(tag, derivatives + row * width + at));
      };
      auto sum = hn::LoadU(tag, totals + at);
      for (std::size_t row = 0; row < rows; row += 4) {
        sum = hn::Add(sum, hn::Add(hn::Add(product(row), product(row + 1)),
                                   hn::Add(product(row + 2), product(row + 3))));
      }
      hn::StoreU(sum, tag, totals + at);
    }
  });
}

}  // namespace bayes::training_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes::training_kernels {

HWY_EXPORT(total_of);
HWY_EXPORT(sample_rows);
HWY_EXPORT(descend);
HWY_EXPORT(find_cuts);
HWY_EXPORT(total_leaves);
HWY_EXPORT(total_levels);
HWY_EXPORT(add_leaves);
HWY_EXPORT(add_levels);
HWY_EXPORT(add_slopes);
HWY_EXPORT(total_products);

float total_of(const float* values, std::size_t rows) {
  return HWY_DYNAMIC_DISPATCH(total_of)(values, rows);
}

std::size_t sample_rows(const Sampling& sampling, std::size_t first, std::size_t rows,
                        const float* sizes, const float* weights, const float* derivatives,
                        int outputs, std::uint32_t* drawn, float* drawn_derivatives) {
  return HWY_DYNAMIC_DISPATCH(sample_rows)(sampling, first, rows, sizes, weights, derivatives,
                                           outputs, drawn, drawn_derivatives);
}

void descend(const std::uint8_t* bins, int cut, std::size_t rows, std::uint8_t* leaves) {
  HWY_DYNAMIC_DISPATCH(descend)(bins, cut, rows, leaves);
}

std::size_t histogram_floats(int leaf_count, int groups, int outputs) {
  return candidates_per_pass * groups * leaves_per_group(leaf_count, outputs) *
         derivative_width(outputs);
}

void find_cuts(const Level& level, std::span<Candidate> candidates, float* histograms) {
  HWY_DYNAMIC_DISPATCH(find_cuts)(level, candidates, histograms);
}

void total_leaves(const std::uint8_t* leaves, const float* derivatives, const float* weights,
                  std::size_t rows, int outputs, float* totals) {
  HWY_DYNAMIC_DISPATCH(total_leaves)(leaves, derivatives, weights, rows, outputs, totals);
}

void total_levels(const std::uint16_t* levels, const float* derivatives, std::size_t rows,
                  int outputs, float* totals) {
  HWY_DYNAMIC_DISPATCH(total_levels)(levels, derivatives, rows, outputs, totals);
}

void add_leaves(const std::uint8_t* leaves, const float* values, std::size_t rows, int outputs,
                float* scores) {
  HWY_DYNAMIC_DISPATCH(add_leaves)(leaves, values, rows, outputs, scores);
}

void add_levels(const std::uint16_t* levels, const float* values, std::size_t rows, int outputs,
                float* scores) {
  HWY_DYNAMIC_DISPATCH(add_levels)(levels, values, rows, outputs, scores);
}

void add_slopes(const float* column, const float* slopes, std::size_t rows, int outputs,
                float* scores) {
  HWY_DYNAMIC_DISPATCH(add_slopes)(column, slopes, rows, outputs, scores);
}

void total_products(const float* column, const float* derivatives, std::size_t rows, int outputs,
                    float* totals) {
  HWY_DYNAMIC_DISPATCH(total_products)(column, derivatives, rows, outputs, totals);
}

}  // namespace bayes::training_kernels
#endif
