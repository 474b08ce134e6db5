#include "pg/sources/tuple_batch.hpp"

#include <algorithm>
#include <cstring>

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

constexpr std::size_t batch_words = (256 << 10) / sizeof(std::uint64_t);
/// `ByteKey::of_tagged` reads past the last value.
constexpr std::size_t padding_words = 4;

const char* align_to(const char* position, std::uintptr_t mask) {
  return position + (-reinterpret_cast<std::uintptr_t>(position) & mask);
}

// These make the key of the value at `position` and return the position after it.

template <class Word>
struct PeekWord {
  std::uintptr_t alignment_mask;

  const char* operator()(const char* position, ByteKey& key) const {
    position = align_to(position, alignment_mask);
    key = ByteKey::of_word(static_cast<Datum>(*reinterpret_cast<const Word*>(position)));
    return position + sizeof(Word);
  }
};

struct PeekVarlena {
  const char* operator()(const char* position, ByteKey& key) const {
    // Padding, a long header and a TOAST pointer are no tags, so their keys are never found.
    key = ByteKey::of_tagged(position);
    return position + VARSIZE_1B(position);
  }
};

}  // namespace

std::vector<AttributeLayout> layout_of(TupleDescData* columns,
                                       std::span<ColumnReader* const> readers) {
  std::vector<AttributeLayout> layout;
  for (ColumnReader* reader : readers) {
    const FormData_pg_attribute& column = *TupleDescAttr(columns, static_cast<int>(layout.size()));
    layout.push_back(
        {column.attlen, column.attbyval, att_align_nominal(1, column.attalign) - 1, reader});
  }
  return layout;
}

TupleBatch::TupleBatch(std::span<const AttributeLayout> attributes)
    : layout_(attributes),
      storage_(std::make_unique_for_overwrite<std::uint64_t[]>(batch_words + padding_words)),
      attributes_(std::make_unique_for_overwrite<Attribute[]>(attributes.size())),
      no_nulls_(BITMAPLEN(attributes.size()), 0xFF) {}

std::size_t TupleBatch::bytes_for(std::size_t attributes) {
  return batch_words * sizeof(std::uint64_t) + attributes * sizeof(Attribute);
}

bool TupleBatch::add(const HeapTupleData& tuple) {
  const std::size_t end = used_words_ + (tuple.t_len + 7) / sizeof(std::uint64_t);
  if (size_ == starts_.size() || end > batch_words) return false;
  // A page's tuples lie in descending order, so the next ones are usually just below this one.
  for (std::uintptr_t below = 512; below < 512 + 256; below += 64) {
    __builtin_prefetch(
        reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(tuple.t_data) - below));
  }
  auto* copy = reinterpret_cast<HeapTupleHeader>(&storage_[used_words_]);
  std::memcpy(copy, tuple.t_data, tuple.t_len);
  const bool has_nulls = (tuple.t_data->t_infomask & HEAP_HASNULL) != 0;
  starts_[size_] = reinterpret_cast<const char*>(copy) + tuple.t_data->t_hoff;
  bitmaps_[size_] = has_nulls ? copy->t_bits : no_nulls_.data();
  has_nulls_ |= has_nulls;
  used_words_ = end;
  ++size_;
  return true;
}

/// Codes values from `row` on for as long as the reader knows them, and returns where it stopped.
/// It makes no calls, so everything stays in registers.
template <bool HasNulls, class Peek>
std::size_t TupleBatch::code_known(int attribute, std::size_t row, Peek peek) {
  const ByteDictionary::Finder finder = layout_[attribute].reader->finder();
  std::uint16_t* codes = attributes_[attribute].cells.codes.data();
  for (const std::size_t rows = size_; row < rows; ++row) {
    if (HasNulls && att_isnull(attribute, bitmaps_[row])) {
      codes[row] = ColumnBuilder::null_code;
      continue;
    }
    ByteKey key;
    const char* next = peek(cursors_[row], key);
    const int code = finder.find(key);
    if (code == ByteDictionary::absent) break;
    codes[row] = static_cast<std::uint16_t>(code);
    cursors_[row] = next;
  }
  return row;
}

template <class Peek>
void TupleBatch::code_column(int attribute, Peek peek) {
  for (std::size_t row = 0; row < size_; ++row) {
    row = has_nulls_ ? code_known<true>(attribute, row, peek)
                     : code_known<false>(attribute, row, peek);
    if (row < size_) read_value(attribute, row);
  }
}

inline void TupleBatch::read_value(int attribute, std::size_t row) {
  const AttributeLayout& column = layout_[attribute];
  Attribute& part = attributes_[attribute];
  if (att_isnull(attribute, bitmaps_[row])) {
    if (column.reader != nullptr) part.cells.set_null(row);
    return;
  }
  const char* position = cursors_[row];
  // A variable-length value with a short header is not aligned.
  if (column.length != -1 || !VARATT_NOT_PAD_BYTE(position))
    position = align_to(position, column.alignment_mask);
  if (column.reader != nullptr &&
      !column.reader->try_set(part.cells, row,
                              fetch_att(position, column.by_value, column.length))) {
    part.unread[part.unread_count++] = {static_cast<std::uint32_t>(row),
                                        static_cast<std::uint32_t>(position - bytes())};
  }
  cursors_[row] = att_addlength_pointer(position, column.length, position);
}

void TupleBatch::take_apart() {
  std::fill_n(&storage_[used_words_], padding_words, 0);
  cursors_ = starts_;
  for (int attribute = 0; attribute < std::ssize(layout_); ++attribute) {
    const AttributeLayout& column = layout_[attribute];
    std::shared_lock<std::shared_mutex> lock;
    Attribute& part = attributes_[attribute];
    part.mode = ColumnReader::Mode::nothing;
    part.unread_count = 0;
    if (column.reader != nullptr) {
      lock = column.reader->hold_still();
      part.mode = column.reader->mode();
    }
    const bool coded = part.mode == ColumnReader::Mode::codes;
    switch (coded && (column.by_value || column.length == -1) ? column.length : 0) {
      case -1:
        code_column(attribute, PeekVarlena{});
        break;
      case 1:
        code_column(attribute, PeekWord<char>{column.alignment_mask});
        break;
      case 2:
        code_column(attribute, PeekWord<int16>{column.alignment_mask});
        break;
      case 4:
        code_column(attribute, PeekWord<int32>{column.alignment_mask});
        break;
      case 8:
        code_column(attribute, PeekWord<int64>{column.alignment_mask});
        break;
      default:
        for (std::size_t row = 0; row < size_; ++row) read_value(attribute, row);
    }
  }
}

void TupleBatch::deliver() {
  for (std::size_t attribute = 0; attribute < layout_.size(); ++attribute) {
    const ColumnReader* reader = layout_[attribute].reader;
    // An earlier batch may have changed how a column takes its values.
    if (reader != nullptr && reader->mode() != attributes_[attribute].mode) take_apart();
  }
  for (std::size_t attribute = 0; attribute < layout_.size(); ++attribute) {
    const AttributeLayout& column = layout_[attribute];
    if (column.reader == nullptr) continue;
    Attribute& part = attributes_[attribute];
    for (const Unread value : std::span(part.unread).first(part.unread_count)) {
      column.reader->set(part.cells, value.row,
                         fetch_att(bytes() + value.offset, column.by_value, column.length));
    }
    column.reader->end_batch(part.cells, size_);
  }
  used_words_ = size_ = 0;
  has_nulls_ = false;
}

}  // namespace bayes::pg
