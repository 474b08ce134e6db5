#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/sort.hpp"
#include "data/raw_table.hpp"

namespace bayes {

// Folds and samples go by these hashes, so they do not depend on the order of rows or columns.

/// A hash of each row's values in some columns.
std::vector<std::uint64_t> hash_columns(const RawTable& table, std::span<const int> columns,
                                        std::uint64_t seed, Context& context);

/// A hash of each row's values, its weight included.
std::vector<std::uint64_t> hash_contents(const RawTable& table, std::uint64_t seed,
                                         Context& context);

/// The "lot", a uniform random number, of the `occurrence`th of the rows with this content,
/// counting from 0. Equal rows thus get independent lots, and the same ones in any order.
std::uint64_t lot_of(std::uint64_t content, std::uint64_t occurrence);

/// All rows, in the order of their lots: a repeatable shuffle.
std::vector<std::uint32_t> shuffled_rows(const RawTable& table, std::uint64_t seed,
                                         Context& context);

/// A column with the values of `model` and that many rows, yet to be filled.
RawColumn blank_like(const RawColumn& model, std::size_t rows, Context& context);

/// The rows of `column` as codes of `model`, which has all its values and perhaps more.
RawColumn recode_like(const RawColumn& model, const RawColumn& column, std::size_t rows,
                      Context& context);

/// Copies the listed rows of `from` to consecutive rows of `to`, which has the same columns.
void copy_rows(const RawTable& from, std::span<const std::uint32_t> rows, RawTable& to,
               std::size_t first_row, Context& context);

/// The listed rows as a table of their own, which knows only the values that they hold.
RawTable select_rows(const RawTable& table, std::span<const std::uint32_t> rows, Context& context);

}  // namespace bayes
