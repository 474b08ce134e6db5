#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "pg/sources/column_reader.hpp"

struct HeapTupleData;
struct TupleDescData;

namespace bayes::pg {

/// Copies of heap tuples, taken apart a column at a time. Within a tuple each attribute's place
/// depends on the one before; across tuples nothing does, so the processor overlaps them, and one
/// column's dictionary stays in the cache. That is several times faster than `slot_getallattrs`.
class TupleBatch {
 public:
  explicit TupleBatch(TupleDescData* columns);

  std::size_t size() const { return size_; }
  /// False when there is no room for it.
  bool add(const HeapTupleData& tuple);
  /// Sets rows 0 to `size()` - 1 of each reader, and empties the batch. `readers` has one per
  /// leading attribute, or null to skip it.
  void deliver(std::span<ColumnReader* const> readers);

 private:
  template <bool HasNulls, class Peek>
  std::size_t code_known(int attribute, std::size_t row, ColumnReader& reader, Peek peek);
  template <class Peek>
  void code_column(int attribute, ColumnReader& reader, Peek peek);
  void read_value(int attribute, std::size_t row, ColumnReader* reader);

  TupleDescData* columns_;
  /// Words, for their alignment.
  std::vector<std::uint64_t> storage_;
  std::size_t used_words_ = 0;
  std::size_t size_ = 0;
  bool has_nulls_ = false;
  std::vector<std::uint8_t> no_nulls_;
  /// Per tuple: its next attribute, and its NULL bitmap.
  std::array<const char*, ColumnBuilder::batch_rows> cursors_{};
  std::array<const std::uint8_t*, ColumnBuilder::batch_rows> bitmaps_{};
};

}  // namespace bayes::pg
