#include "data/counting/counting_kernels.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/counting/counting_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bayes::counting_kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<Word, word_multiple>;

static_assert(std::endian::native == std::endian::little, "bitmaps are written byte by byte");

void mark_equal(std::span<const std::uint8_t> codes, std::uint8_t code, Word* bitmap) {
  const hn::CappedTag<std::uint8_t, 64> bytes;
  const std::size_t lanes = hn::Lanes(bytes);
  auto* bits = reinterpret_cast<std::uint8_t*>(bitmap);
  std::size_t row = 0;
  for (; lanes >= 8 && row + lanes <= codes.size(); row += lanes) {
    const auto equal = hn::Eq(hn::LoadU(bytes, &codes[row]), hn::Set(bytes, code));
    hn::StoreMaskBits(bytes, equal, bits + row / 8);
  }
  for (; row < codes.size(); ++row) bitmap[row / 64] |= Word{codes[row] == code} << (row % 64);
}

std::size_t intersect(const Word* first, const Word* second, std::size_t words, Word* result) {
  const Words tag;
  auto bits = hn::Zero(tag);
  for (std::size_t word = 0; word < words; word += hn::Lanes(tag)) {
    const auto both = hn::And(hn::LoadU(tag, first + word), hn::LoadU(tag, second + word));
    hn::StoreU(both, tag, result + word);
    bits = hn::Add(bits, hn::PopulationCount(both));
  }
  return hn::GetLane(hn::SumOfLanes(tag, bits));
}

/// One bitmap's counts against a tile of others, held in registers.
struct TileCounts {
  using Vector = hn::Vec<Words>;
  Vector first, second, third, fourth;

  static HWY_INLINE TileCounts zero() {
    const Vector none = hn::Zero(Words());
    return {none, none, none, none};
  }

  HWY_INLINE void add(const Word* left, const TileCounts& right) {
    const Vector bits = hn::LoadU(Words(), left);
    first = hn::Add(first, hn::PopulationCount(hn::And(bits, right.first)));
    second = hn::Add(second, hn::PopulationCount(hn::And(bits, right.second)));
    third = hn::Add(third, hn::PopulationCount(hn::And(bits, right.third)));
    fourth = hn::Add(fourth, hn::PopulationCount(hn::And(bits, right.fourth)));
  }

  /// Each count fits 16 bits, so one reduction serves all four.
  HWY_INLINE void flush(double weight, double* sums) const {
    static_assert(max_words * 64 < 1 << 16);
    const Vector low = hn::Or(first, hn::ShiftLeft<16>(second));
    const Vector high = hn::Or(hn::ShiftLeft<32>(third), hn::ShiftLeft<48>(fourth));
    const Word packed = hn::GetLane(hn::SumOfLanes(Words(), hn::Or(low, high)));
    sums[0] += weight * static_cast<std::uint16_t>(packed);
    sums[1] += weight * static_cast<std::uint16_t>(packed >> 16);
    sums[2] += weight * static_cast<std::uint16_t>(packed >> 32);
    sums[3] += weight * static_cast<std::uint16_t>(packed >> 48);
  }
};

template <int Height>
HWY_INLINE void add_tile(const Tally* left, const Word* const* right, std::size_t words,
                         double weight, std::size_t column) {
  const Words tag;
  TileCounts top = TileCounts::zero();
  TileCounts middle = top;
  TileCounts bottom = top;
  for (std::size_t word = 0; word < words; word += hn::Lanes(tag)) {
    const TileCounts bits{hn::LoadU(tag, right[0] + word), hn::LoadU(tag, right[1] + word),
                          hn::LoadU(tag, right[2] + word), hn::LoadU(tag, right[3] + word)};
    top.add(left[0].bits + word, bits);
    if constexpr (Height > 1) middle.add(left[1].bits + word, bits);
    if constexpr (Height > 2) bottom.add(left[2].bits + word, bits);
  }
  top.flush(weight, left[0].sums + column);
  if constexpr (Height > 1) middle.flush(weight, left[1].sums + column);
  if constexpr (Height > 2) bottom.flush(weight, left[2].sums + column);
}

void add_intersections(std::span<const Tally> left, std::span<const Word* const> right,
                       std::size_t words, double weight) {
  for (std::size_t column = 0; column < right.size(); column += tile) {
    for (std::size_t row = 0; row < left.size(); row += 3) {
      if (left.size() - row >= 3) {
        add_tile<3>(&left[row], &right[column], words, weight, column);
      } else if (left.size() - row == 2) {
        add_tile<2>(&left[row], &right[column], words, weight, column);
      } else {
        add_tile<1>(&left[row], &right[column], words, weight, column);
      }
    }
  }
}

double words_per_histogram_row() {
  constexpr bool has_popcount = HWY_TARGET == HWY_AVX3_DL || !HWY_ARCH_X86;
  return static_cast<double>(hn::Lanes(Words())) * (has_popcount ? 2 : 0.7);
}

/// Appends a column's state to each row's cell number. No real number reaches `null_cell`, so it
/// can mark a row with a NULL through all later columns.
template <class Tag, class Code>
HWY_INLINE void append_digit(Tag tag, const Code* codes, std::uint32_t states,
                             std::uint32_t null_cell, std::uint32_t* cells) {
  const auto radix = hn::Set(tag, states);
  const auto null = hn::Set(tag, null_cell);
  const auto digit = hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Code, Tag>(), codes));
  const auto cell = hn::LoadU(tag, cells);
  const auto is_null = hn::Or(hn::Eq(digit, radix), hn::Eq(cell, null));
  hn::StoreU(hn::IfThenElse(is_null, null, hn::Add(hn::Mul(cell, radix), digit)), tag, cells);
}

template <class Code>
void append_digits(const Code* codes, std::uint32_t states, std::uint32_t null_cell,
                   std::span<std::uint32_t> cells) {
  const hn::ScalableTag<std::uint32_t> tag;
  std::size_t row = 0;
  for (; row + hn::Lanes(tag) <= cells.size(); row += hn::Lanes(tag)) {
    append_digit(tag, codes + row, states, null_cell, &cells[row]);
  }
  for (; row < cells.size(); ++row) {
    append_digit(hn::CappedTag<std::uint32_t, 1>(), codes + row, states, null_cell, &cells[row]);
  }
}

void number_cells(std::span<const Column* const> columns, std::size_t first_row,
                  std::uint32_t null_cell, std::span<std::uint32_t> cells) {
  std::fill(cells.begin(), cells.end(), 0);
  for (const Column* column : columns) {
    column->visit(
        [&](auto codes) { append_digits(&codes[first_row], column->states(), null_cell, cells); });
  }
}

}  // namespace bayes::counting_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes::counting_kernels {

HWY_EXPORT(mark_equal);
HWY_EXPORT(intersect);
HWY_EXPORT(add_intersections);
HWY_EXPORT(words_per_histogram_row);
HWY_EXPORT(number_cells);

void mark_equal(std::span<const std::uint8_t> codes, std::uint8_t code, Word* bitmap) {
  HWY_DYNAMIC_DISPATCH(mark_equal)(codes, code, bitmap);
}

std::size_t intersect(const Word* first, const Word* second, std::size_t words, Word* result) {
  return HWY_DYNAMIC_DISPATCH(intersect)(first, second, words, result);
}

void add_intersections(std::span<const Tally> left, std::span<const Word* const> right,
                       std::size_t words, double weight) {
  HWY_DYNAMIC_DISPATCH(add_intersections)(left, right, words, weight);
}

double words_per_histogram_row() {
  return HWY_DYNAMIC_DISPATCH(words_per_histogram_row)();
}

void number_cells(std::span<const Column* const> columns, std::size_t first_row,
                  std::uint32_t null_cell, std::span<std::uint32_t> cells) {
  HWY_DYNAMIC_DISPATCH(number_cells)(columns, first_row, null_cell, cells);
}

}  // namespace bayes::counting_kernels
#endif
