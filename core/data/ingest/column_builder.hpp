#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/ingest/text_profile.hpp"
#include "data/raw_table.hpp"

namespace bayes {

/// Past this many, a dictionary of numbers falls out of the cache, and sorting them is faster.
inline constexpr std::size_t most_coded_numbers = 4096;

/// Consecutive values of one column: provisional codes of either width, then plain numbers. A
/// column only ever moves from one of these to a later one, so the order of its rows is kept.
struct ColumnBlock {
  std::vector<std::uint8_t> narrow;
  std::vector<std::uint16_t> wide;
  std::vector<double> numbers;

  std::size_t bytes() const { return narrow.size() + 2 * wide.size() + 8 * numbers.size(); }
};

/// Collects one column of a source in batches, and settles its type and values at the end.
class ColumnBuilder {
 public:
  static constexpr int null_code = 0;
  /// The most values between two calls of `end_batch`.
  static constexpr std::size_t batch_rows = 256;

  /// How the column takes its values; it changes in `end_batch` as distinct ones mount up.
  enum class Mode : std::uint8_t { codes, numbers, digests, nothing };

  ColumnBuilder(ColumnInfo info, MemoryBudget& memory);

  /// Makes labels that differ only in case one value, spelt as most of its rows are. Call before
  /// the first batch.
  void ignore_case() { result_.info.ignores_case = true; }

  /// Stands for a value's bytes in `Mode::digests`; NaN when there are none.
  static double digest_of(std::string_view bytes);

  Mode mode() const { return mode_; }
  /// `Mode::codes`: the code for a value not seen before, which is `text` if that is given. In a
  /// column of text, `number` is then its `digest_of`.
  int add_value(double number, std::optional<std::string_view> text);
  /// The same for a time, with the exact text of which `number` may keep less.
  int add_time(double number, std::string spelling);
  /// Says that a value in a column of intervals counts months or years.
  void note_months() { result_.info.type = ValueType::calendar_interval; }
  /// `Mode::numbers`: a text column's value as a number, NaN for NULL.
  double read_number(std::string_view text);

  void end_batch(std::span<const std::uint16_t> codes);
  void end_batch(std::span<const double> numbers);

  std::size_t pending_bytes() const { return block_.bytes(); }
  ColumnBlock take_block();

  /// Call after the last batch, and before those below.
  void finish();
  std::size_t bytes_per_row() const;
  /// The column without its rows.
  const RawColumn& outline() const { return result_; }
  void fill(RawColumn& column, std::size_t first_row, const ColumnBlock& block) const;

 private:
  void switch_to_numbers();
  void give_up(std::string reason);
  bool holds_numbers() const { return mode_ == Mode::numbers || mode_ == Mode::digests; }
  std::vector<std::string_view> distinct_texts() const;
  void settle_notation(std::span<const std::string_view> values);
  std::optional<double> read_quantity(std::string_view text);
  bool try_as_booleans();
  bool try_as_quantities();
  void keep_own_spellings();
  void read_as_compact_dates();
  void keep_spelling(double number, std::string spelling);
  void rank_numbers();
  void merge_cases();
  void rank_labels();

  RawColumn result_;
  Mode mode_ = Mode::codes;
  std::string pending_objection_;
  TextProfile profile_;
  /// Whether a column of whole numbers has had only such as 20240131.
  bool may_be_compact_dates_;
  /// By provisional code. `texts_` is empty for a column that has had only numbers.
  std::vector<double> numbers_;
  std::vector<std::string> texts_;
  /// The distinct values that were too long to keep.
  std::size_t long_values_ = 0;
  /// By provisional code, and only when case is ignored.
  std::vector<std::size_t> rows_;
  /// From provisional to final codes.
  std::vector<std::uint16_t> final_codes_;
  ColumnBlock block_;
  Reservation memory_;
};

}  // namespace bayes
