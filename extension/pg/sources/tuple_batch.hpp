#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pg/sources/column_reader.hpp"

struct HeapTupleData;
struct TupleDescData;

// Copies of heap tuples, taken apart a column at a time. Within a tuple each attribute's place
// depends on the one before; across tuples nothing does, so the processor overlaps them, and one
// column's dictionary stays in the cache. That is several times faster than `slot_getallattrs`.
//
// Taking a batch apart calls nothing of the server, so other threads do it while the backend scans
// on. They leave the few values that are new or toasted, and `deliver` reads those.

namespace bayes::pg {

/// How one attribute lies in a tuple, and who reads it.
struct AttributeLayout {
  /// The server's `attlen` and `attbyval`.
  int length;
  bool by_value;
  std::uintptr_t alignment_mask;
  /// Null to skip the attribute.
  ColumnReader* reader;
};

/// `readers` has one for each leading attribute.
std::vector<AttributeLayout> layout_of(TupleDescData* columns,
                                       std::span<ColumnReader* const> readers);

class TupleBatch {
 public:
  /// The layout outlives the batch.
  explicit TupleBatch(std::span<const AttributeLayout> attributes);

  /// The most memory that a batch takes.
  static std::size_t bytes_for(std::size_t attributes);

  std::size_t size() const { return size_; }
  /// False when there is no room for it.
  bool add(const HeapTupleData& tuple);
  /// Any thread.
  void take_apart();
  /// After `take_apart`: ends a batch of each reader, and empties this one.
  void deliver();

 private:
  /// A value that `take_apart` left, by its offset in `storage_`.
  struct Unread {
    std::uint32_t row : 8;
    std::uint32_t offset : 24;
  };
  struct Attribute {
    ColumnReader::Mode mode;
    std::size_t unread_count;
    ColumnCells cells;
    std::array<Unread, ColumnBuilder::batch_rows> unread;
  };

  template <bool HasNulls, class Peek>
  std::size_t code_known(int attribute, std::size_t row, Peek peek);
  template <class Peek>
  void code_column(int attribute, Peek peek);
  void read_value(int attribute, std::size_t row);
  const char* bytes() const { return reinterpret_cast<const char*>(storage_.get()); }

  std::span<const AttributeLayout> layout_;
  /// Words, for their alignment.
  std::unique_ptr<std::uint64_t[]> storage_;
  std::unique_ptr<Attribute[]> attributes_;
  std::size_t used_words_ = 0;
  std::size_t size_ = 0;
  bool has_nulls_ = false;
  std::vector<std::uint8_t> no_nulls_;
  /// Per tuple: its first attribute, its next one, and its NULL bitmap.
  std::array<const char*, ColumnBuilder::batch_rows> starts_{};
  std::array<const char*, ColumnBuilder::batch_rows> cursors_{};
  std::array<const std::uint8_t*, ColumnBuilder::batch_rows> bitmaps_{};
};

}  // namespace bayes::pg
