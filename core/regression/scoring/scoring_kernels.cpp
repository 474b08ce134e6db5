#include "regression/scoring/scoring_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "regression/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regression/scoring/scoring_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "regression/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bayes::scoring_kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lanes::HWY_NAMESPACE::with_vectors_dividing;

HWY_INLINE std::size_t cuts_below(const double* block, double value) {
  const hn::CappedTag<double, CutIndex::block> tag;
  std::size_t count = 0;
#pragma GCC unroll 8
  for (std::size_t at = 0; at < CutIndex::block; at += hn::Lanes(tag))
    count += hn::CountTrue(tag, hn::Lt(hn::LoadU(tag, block + at), hn::Set(tag, value)));
  return count;
}

HWY_INLINE std::uint8_t bin_of(const CutIndex& index, double value) {
  value = std::isnan(value) ? index.mean : value;
  const double* cuts = index.cuts.data();
  std::size_t bin = cuts_below(cuts, value);
  if (index.cuts.size() > CutIndex::block)
    bin = bin * CutIndex::block + cuts_below(cuts + (bin + 1) * CutIndex::block, value);
  return static_cast<std::uint8_t>(bin);
}

void bin_column(const CutIndex& index, std::span<const double> values, std::uint8_t* bins) {
  for (std::size_t row = 0; row < values.size(); ++row) bins[row] = bin_of(index, values[row]);
}

void bin_row(std::span<const CutIndex> indexes, const double* values, std::uint8_t* bins) {
  for (std::size_t slot = 0; slot < indexes.size(); ++slot)
    bins[slot] = bin_of(indexes[slot], values[slot]);
}

void find_leaves(const Questions& questions, const std::uint8_t* bins,
                 [[maybe_unused]] std::size_t bin_count, std::uint8_t* leaves) {
#if HWY_TARGET != HWY_SCALAR
  // A byte shuffle looks up 16 bins for a whole vector of trees.
  const hn::CappedTag<std::uint8_t, lane_multiple> tag;
  constexpr std::size_t per_shuffle = 16;
  const std::size_t trees = questions.byte_slots.empty() ? 0 : questions.trees;
  const int depth = questions.depth;
  for (std::size_t tree = 0; tree < trees; tree += hn::Lanes(tag)) {
    const std::uint8_t* all_slots = &questions.byte_slots[questions.at(tree, 0)];
    const std::uint8_t* cuts = &questions.cuts[questions.at(tree, 0)];
    auto leaf = hn::Zero(tag);
    for (int level = 0; level < depth; ++level) {
      const auto slots = hn::LoadU(tag, all_slots + level * lane_multiple);
      const auto within = hn::And(slots, hn::Set(tag, per_shuffle - 1));
      const auto start = hn::Xor(slots, within);
      auto bin = hn::TableLookupBytes(hn::LoadDup128(tag, bins), within);
      for (std::size_t first = per_shuffle; first < bin_count; first += per_shuffle) {
        bin = hn::IfThenElse(hn::Eq(start, hn::Set(tag, static_cast<std::uint8_t>(first))),
                             hn::TableLookupBytes(hn::LoadDup128(tag, bins + first), within), bin);
      }
      const auto above = hn::SaturatedSub(bin, hn::LoadU(tag, cuts + level * lane_multiple));
      leaf = hn::Add(hn::Add(leaf, leaf), hn::Min(above, hn::Set(tag, 1)));
    }
    hn::StoreU(leaf, tag, leaves + tree);
  }
  if (trees > 0) return;
#endif
  for (std::size_t tree = 0; tree < questions.trees; ++tree) {
    int leaf = 0;
    for (int level = 0; level < questions.depth; ++level) {
      const std::size_t at = questions.at(tree, level);
      leaf = 2 * leaf + (bins[questions.slots[at]] > questions.cuts[at] ? 1 : 0);
    }
    leaves[tree] = static_cast<std::uint8_t>(leaf);
  }
}

template <int Depth>
std::int64_t sum_of_leaves(const std::uint8_t* leaves, const std::int16_t* values,
                           std::size_t trees) {
  constexpr std::size_t together = 8;
  std::int64_t sum = 0;
  std::size_t tree = 0;
  for (; tree + together <= trees; tree += together, values += together << Depth) {
    int part = 0;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < together; ++at) part += values[(at << Depth) + leaves[tree + at]];
    sum += part;
  }
  for (; tree < trees; ++tree, values += 1 << Depth) sum += values[leaves[tree]];
  return sum;
}

void add_leaves(const Questions& questions, const std::uint8_t* leaves, const std::int16_t* values,
                int outputs, float step, float* scores) {
  if (outputs == 1) {
    static constexpr decltype(&sum_of_leaves<1>) sums[max_tree_depth] = {
        sum_of_leaves<1>, sum_of_leaves<2>, sum_of_leaves<3>, sum_of_leaves<4>,
        sum_of_leaves<5>, sum_of_leaves<6>, sum_of_leaves<7>, sum_of_leaves<8>};
    *scores +=
        step * static_cast<float>(sums[questions.depth - 1](leaves, values, questions.trees));
    return;
  }
  const std::size_t width = score_width(outputs);
  with_vectors_dividing(static_cast<int>(width), [&](auto tag) HWY_ATTR {
    const hn::RebindToSigned<decltype(tag)> wide;
    const hn::Rebind<std::int16_t, decltype(tag)> narrow;
    for (std::size_t at = 0; at < static_cast<std::size_t>(outputs); at += hn::Lanes(tag)) {
      auto sum = hn::Zero(wide);
      for (std::size_t tree = 0; tree < questions.trees; ++tree) {
        const std::int16_t* leaf = values + ((tree << questions.depth) + leaves[tree]) * width;
        sum = hn::Add(sum, hn::PromoteTo(wide, hn::LoadU(narrow, leaf + at)));
      }
      hn::StoreU(
          hn::MulAdd(hn::ConvertTo(tag, sum), hn::Set(tag, step), hn::LoadU(tag, scores + at)), tag,
          scores + at);
    }
  });
}

void add_changes(const Questions& questions, const std::uint8_t* leaves, const float* changes,
                 int outputs, float* credits) {
  const std::size_t width = score_width(outputs);
  const int depth = questions.depth;
  const auto for_each_answer = [&](const auto& add) HWY_ATTR {
    for (std::size_t tree = 0; tree < questions.trees; ++tree) {
      const std::uint32_t* slots = &questions.slots[questions.at(tree, 0)];
      std::size_t node = (std::size_t{1} << depth) + leaves[tree];
      for (int level = depth; level-- > 0; node /= 2)
        add((tree << (depth + 1)) + node, slots[level * lane_multiple]);
    }
  };
  if (outputs == 1)
    return for_each_answer(
        [&](std::size_t node, std::size_t slot) { credits[slot] += changes[node]; });
  with_vectors_dividing(static_cast<int>(width), [&](auto tag) HWY_ATTR {
    for_each_answer([&](std::size_t node, std::size_t slot) HWY_ATTR {
      for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
        float* credit = credits + slot * width + at;
        hn::StoreU(hn::Add(hn::LoadU(tag, credit), hn::LoadU(tag, changes + node * width + at)),
                   tag, credit);
      }
    });
  });
}

void add_terms(std::span<const float> factors, const float* const* rows, int outputs,
               float* scores) {
  if (outputs == 1) {
    float sum = *scores;
    for (std::size_t term = 0; term < factors.size(); ++term) sum += factors[term] * *rows[term];
    *scores = sum;
    return;
  }
  with_vectors_dividing(score_width(outputs), [&](auto tag) HWY_ATTR {
    for (std::size_t at = 0; at < static_cast<std::size_t>(outputs); at += hn::Lanes(tag)) {
      auto sum = hn::LoadU(tag, scores + at);
      for (std::size_t term = 0; term < factors.size(); ++term)
        sum = hn::MulAdd(hn::Set(tag, factors[term]), hn::LoadU(tag, rows[term] + at), sum);
      hn::StoreU(sum, tag, scores + at);
    }
  });
}

}  // namespace bayes::scoring_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes::scoring_kernels {

HWY_EXPORT(bin_column);
HWY_EXPORT(bin_row);
HWY_EXPORT(find_leaves);
HWY_EXPORT(add_leaves);
HWY_EXPORT(add_changes);
HWY_EXPORT(add_terms);

CutIndex::CutIndex(const Feature& feature) : mean(feature.scaling.centre) {
  const std::vector<double>& all = feature.cuts;
  if (all.size() > block) {
    for (std::size_t last = block - 1; last < all.size(); last += block) cuts.push_back(all[last]);
    cuts.resize(block, HUGE_VAL);
  }
  cuts.insert(cuts.end(), all.begin(), all.end());
  cuts.resize(all.size() > block ? (all.size() / block + 2) * block : block, HUGE_VAL);
}

void bin_column(const CutIndex& index, std::span<const double> values, std::uint8_t* bins) {
  HWY_DYNAMIC_DISPATCH(bin_column)(index, values, bins);
}

void bin_row(std::span<const CutIndex> indexes, const double* values, std::uint8_t* bins) {
  HWY_DYNAMIC_DISPATCH(bin_row)(indexes, values, bins);
}

void find_leaves(const Questions& questions, const std::uint8_t* bins, std::size_t bin_count,
                 std::uint8_t* leaves) {
  HWY_DYNAMIC_DISPATCH(find_leaves)(questions, bins, bin_count, leaves);
}

void add_leaves(const Questions& questions, const std::uint8_t* leaves, const std::int16_t* values,
                int outputs, float step, float* scores) {
  HWY_DYNAMIC_DISPATCH(add_leaves)(questions, leaves, values, outputs, step, scores);
}

void add_changes(const Questions& questions, const std::uint8_t* leaves, const float* changes,
                 int outputs, float* credits) {
  HWY_DYNAMIC_DISPATCH(add_changes)(questions, leaves, changes, outputs, credits);
}

void add_terms(std::span<const float> factors, const float* const* rows, int outputs,
               float* scores) {
  HWY_DYNAMIC_DISPATCH(add_terms)(factors, rows, outputs, scores);
}

}  // namespace bayes::scoring_kernels
#endif
