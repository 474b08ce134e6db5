#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "data/dataset.hpp"

/// The vector loops of counting, compiled for each instruction set and chosen at run time.
namespace bayes::counting_kernels {

using Word = std::uint64_t;

/// A bitmap's length is a multiple of `word_multiple`, and at most `max_words`.
inline constexpr std::size_t word_multiple = 8;
inline constexpr std::size_t max_words = 512;

/// Sets bit i of the zeroed `bitmap` where `codes[i]` is `code`.
void mark_equal(std::span<const std::uint8_t> codes, std::uint8_t code, Word* bitmap);

/// Writes the intersection and returns its number of bits.
std::size_t intersect(const Word* first, const Word* second, std::size_t words, Word* result);

/// A bitmap, and its sums against some others.
struct Tally {
  const Word* bits;
  double* sums;
};

inline constexpr std::size_t tile = 4;

/// Adds `weight` times the bits shared by `left[i]` and `right[j]` to `left[i].sums[j]`. The size
/// of `right` is a multiple of `tile`.
void add_intersections(std::span<const Tally> left, std::span<const Word* const> right,
                       std::size_t words, double weight);

/// About how many words `add_intersections` gets through while a histogram counts one row.
double words_per_histogram_row();

/// Writes the mixed-radix number of each row from `first_row` on, the last column varying fastest,
/// or `null_cell` for a row with a NULL.
void number_cells(std::span<const Column* const> columns, std::size_t first_row,
                  std::uint32_t null_cell, std::span<std::uint32_t> cells);

}  // namespace bayes::counting_kernels
