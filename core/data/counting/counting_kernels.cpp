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

/// Writes the numbers of the set bits, and perhaps a few more, and returns how many are set.
HWY_INLINE std::size_t list_rows(std::span<const Word> bitmap, std::uint16_t* rows) {
  std::uint16_t* end = rows;
#if HWY_TARGET == HWY_AVX3_DL
  const hn::ScalableTag<std::uint16_t> tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(bitmap.data());
  auto numbers = hn::Iota(tag, 0);
  for (std::size_t byte = 0; byte < bitmap.size_bytes(); byte += hn::Lanes(tag) / 8) {
    const auto chosen = hn::LoadMaskBits(tag, bytes + byte);
    hn::StoreU(hn::Compress(numbers, chosen), tag, end);
    end += hn::CountTrue(tag, chosen);
    numbers = hn::Add(numbers, hn::Set(tag, hn::Lanes(tag)));
  }
#else
  for (std::size_t word = 0; word < bitmap.size(); ++word) {
    for (Word bits = bitmap[word]; bits != 0; bits &= bits - 1)
      *end++ = static_cast<std::uint16_t>(64 * word + std::countr_zero(bits));
  }
#endif
  return end - rows;
}

/// A count for each bit of a vector, held as a vector for each binary digit. Eight rows are added
/// by a tree of carry-save adders (Harley and Seal), in about three instructions each.
template <class Tag>
class BitCounters {
 public:
  using Vector = hn::Vec<Tag>;

  HWY_INLINE explicit BitCounters(std::size_t rows) : used_(std::bit_width(rows | 8)) {
    for (int digit = 0; digit < used_; ++digit) digits_[digit] = hn::Zero(Tag());
  }

  template <class Load>
  HWY_INLINE void add_rows(std::size_t rows, const Load& load) {
    Vector ones = digits_[0];
    Vector twos = digits_[1];
    Vector fours = digits_[2];
    std::size_t row = 0;
    const auto add_four = [&](std::size_t first) HWY_ATTR {
      const Vector carry = add_two(ones, load(first), load(first + 1));
      return add_two(twos, carry, add_two(ones, load(first + 2), load(first + 3)));
    };
    for (; row + 8 <= rows; row += 8) {
      const Vector carry = add_four(row);
      carry_from(3, add_two(fours, carry, add_four(row + 4)), row + 8);
    }
    digits_[0] = ones;
    digits_[1] = twos;
    digits_[2] = fours;
    for (; row < rows; ++row) carry_from(0, load(row), row + 1);
  }

  HWY_INLINE void write(std::span<std::uint16_t> counts) const {
    const hn::CappedTag<std::uint16_t, 16> tag;
    constexpr std::size_t words = hn::MaxLanes(Tag());
    alignas(64) Word digits[most_digits][words];
    for (int digit = 0; digit < used_; ++digit) hn::StoreU(digits_[digit], Tag(), digits[digit]);
    alignas(32) static constexpr std::uint16_t bits[16] = {
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const auto own_bit = hn::Load(tag, bits);
    for (std::size_t bit = 0; bit < counts.size(); bit += hn::Lanes(tag)) {
      auto count = hn::Zero(tag);
      for (int digit = used_; digit-- > 0;) {
        const auto chunk = static_cast<std::uint16_t>(digits[digit][bit / 64] >> bit % 64);
        const auto is_set = hn::TestBit(hn::Set(tag, chunk), own_bit);
        count = hn::Sub(hn::Add(count, count), hn::VecFromMask(tag, is_set));
      }
      hn::StoreU(count, tag, &counts[bit]);
    }
  }

 private:
  static constexpr int most_digits = std::bit_width(max_words * 64);

  /// Returns the carry.
  static HWY_INLINE Vector add_two(Vector& digit, Vector first, Vector second) {
    const Vector odd = hn::Xor(first, second);
    const Vector carry = hn::OrAnd(hn::And(first, second), odd, digit);
    digit = hn::Xor(odd, digit);
    return carry;
  }

  /// No count is over `most`.
  HWY_INLINE void carry_from(int lowest, Vector carry, std::size_t most) {
    for (int digit = lowest; most >> digit != 0; ++digit) {
      const Vector next = hn::And(digits_[digit], carry);
      digits_[digit] = hn::Xor(digits_[digit], carry);
      carry = next;
    }
  }

  int used_;
  Vector digits_[most_digits];
};

template <std::size_t MostWords>
void count_listed_rows(std::span<const std::uint16_t> rows, const Word* row_bits,
                       std::size_t stride, std::span<std::uint16_t> counts) {
  using Tag = hn::CappedTag<Word, MostWords>;
  constexpr std::size_t bits = 64 * hn::MaxLanes(Tag());
  for (std::size_t first = 0; first < counts.size(); first += bits) {
    BitCounters<Tag> counters(rows.size());
    const Word* words = row_bits + first / 64;
    counters.add_rows(rows.size(), [&](std::size_t index) HWY_ATTR {
      return hn::LoadU(Tag(), words + rows[index] * stride);
    });
    counters.write(counts.subspan(first, std::min(bits, counts.size() - first)));
  }
}

void count_row_bits(std::span<const Word> bitmap, const Word* row_bits, std::size_t stride,
                    std::span<std::uint16_t> counts) {
  std::uint16_t listed[64 * (max_words + 1)];
  const std::span<const std::uint16_t> rows(listed, list_rows(bitmap, listed));
  // A wider load would cross more cache lines.
  if (counts.size() <= 128) return count_listed_rows<2>(rows, row_bits, stride, counts);
  if (counts.size() <= 256) return count_listed_rows<4>(rows, row_bits, stride, counts);
  count_listed_rows<word_multiple>(rows, row_bits, stride, counts);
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
HWY_EXPORT(count_row_bits);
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

void count_row_bits(std::span<const Word> bitmap, const Word* row_bits, std::size_t stride,
                    std::span<std::uint16_t> counts) {
  HWY_DYNAMIC_DISPATCH(count_row_bits)(bitmap, row_bits, stride, counts);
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
