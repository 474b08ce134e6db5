#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// A list of numbers is stored as a palette of its distinct ones and their positions in it, or in
// one of the other forms below.

namespace bayes {

inline constexpr std::size_t byte_palette_size = 1 << 8;
inline constexpr std::size_t max_palette_size = 1 << 16;
/// In place of a palette's size: a bit for each number follows, and then those that are not 0.
inline constexpr std::size_t without_zeros = max_palette_size + 1;
/// Likewise: the commonest numbers follow, a byte for each number, and then the uncommon ones.
inline constexpr std::size_t with_exceptions = max_palette_size + 2;
/// Likewise: a count of decimal places follows, and then each number as a whole one.
inline constexpr std::size_t as_decimals = max_palette_size + 3;
inline constexpr std::uint8_t exception_code = byte_palette_size - 1;
inline constexpr std::array<double, 5> decimal_scales{1, 10, 100, 1000, 10'000};

}  // namespace bayes
