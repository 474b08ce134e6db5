#include "pg/sources/tuple_batch.hpp"

#include <cstring>

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

constexpr std::size_t batch_words = (256 << 10) / sizeof(std::uint64_t);
/// `ByteKey::of_padded` reads past the last value.
constexpr std::size_t padding_words = 4;

std::uintptr_t mask_of(const FormData_pg_attribute& column) {
  return att_align_nominal(1, column.attalign) - 1;
}

const char* align_to(const char* position, std::uintptr_t mask) {
  return position + (-reinterpret_cast<std::uintptr_t>(position) & mask);
}

// These make the key of the value at `position` and return the position after it, or else null.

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
    // A TOAST pointer's length reads as -1 here, which is large.
    const std::uint32_t length = VARSIZE_1B(position) - 1U;
    if (!VARATT_IS_1B(position) || length > ByteKey::inline_bytes) return nullptr;
    key = ByteKey::of_padded(position + 1, length);
    return position + 1 + length;
  }
};

}  // namespace

TupleBatch::TupleBatch(TupleDescData* columns)
    : columns_(columns), no_nulls_(BITMAPLEN(columns->natts), 0xFF) {
  storage_.reserve(batch_words + padding_words);
}

bool TupleBatch::add(const HeapTupleData& tuple) {
  const std::size_t end = used_words_ + (tuple.t_len + 7) / sizeof(std::uint64_t);
  if (size_ == cursors_.size() || end > batch_words) return false;
  if (storage_.size() < end + padding_words) storage_.resize(end + padding_words);
  // A page's tuples lie in descending order, so the next ones are usually just below this one.
  for (std::uintptr_t below = 512; below < 512 + 256; below += 64) {
    __builtin_prefetch(
        reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(tuple.t_data) - below));
  }
  auto* copy = reinterpret_cast<HeapTupleHeader>(&storage_[used_words_]);
  std::memcpy(copy, tuple.t_data, tuple.t_len);
  const bool has_nulls = (tuple.t_data->t_infomask & HEAP_HASNULL) != 0;
  cursors_[size_] = reinterpret_cast<const char*>(copy) + tuple.t_data->t_hoff;
  bitmaps_[size_] = has_nulls ? copy->t_bits : no_nulls_.data();
  has_nulls_ |= has_nulls;
  used_words_ = end;
  ++size_;
  return true;
}

/// Codes values from `row` on for as long as the reader knows them, and returns where it stopped.
/// It makes no calls, so everything stays in registers.
template <bool HasNulls, class Peek>
std::size_t TupleBatch::code_known(int attribute, std::size_t row, ColumnReader& reader,
                                   Peek peek) {
  const ByteDictionary::Finder finder = reader.finder();
  std::uint16_t* codes = reader.codes();
  for (const std::size_t rows = size_; row < rows; ++row) {
    if (HasNulls && att_isnull(attribute, bitmaps_[row])) {
      codes[row] = ColumnBuilder::null_code;
      continue;
    }
    ByteKey key;
    const char* next = peek(cursors_[row], key);
    if (next == nullptr) break;
    const int code = finder.find(key);
    if (code == ByteDictionary::absent) break;
    codes[row] = static_cast<std::uint16_t>(code);
    cursors_[row] = next;
  }
  return row;
}

template <class Peek>
void TupleBatch::code_column(int attribute, ColumnReader& reader, Peek peek) {
  for (std::size_t row = 0; row < size_; ++row) {
    row = has_nulls_ ? code_known<true>(attribute, row, reader, peek)
                     : code_known<false>(attribute, row, reader, peek);
    if (row < size_) read_value(attribute, row, &reader);
  }
}

void TupleBatch::read_value(int attribute, std::size_t row, ColumnReader* reader) {
  if (att_isnull(attribute, bitmaps_[row])) {
    if (reader != nullptr) reader->set_null(row);
    return;
  }
  const FormData_pg_attribute& column = *TupleDescAttr(columns_, attribute);
  const char* position = cursors_[row];
  // A variable-length value with a short header is not aligned.
  if (column.attlen != -1 || !VARATT_NOT_PAD_BYTE(position))
    position = align_to(position, mask_of(column));
  if (reader != nullptr) reader->set(row, fetch_att(position, column.attbyval, column.attlen));
  cursors_[row] = att_addlength_pointer(position, column.attlen, position);
}

void TupleBatch::deliver(std::span<ColumnReader* const> readers) {
  for (int attribute = 0; attribute < std::ssize(readers); ++attribute) {
    const FormData_pg_attribute& column = *TupleDescAttr(columns_, attribute);
    ColumnReader* reader = readers[attribute];
    const bool coded = reader != nullptr && reader->takes_codes();
    switch (coded && (column.attbyval || column.attlen == -1) ? column.attlen : 0) {
      case -1:
        code_column(attribute, *reader, PeekVarlena{});
        break;
      case 1:
        code_column(attribute, *reader, PeekWord<char>{mask_of(column)});
        break;
      case 2:
        code_column(attribute, *reader, PeekWord<int16>{mask_of(column)});
        break;
      case 4:
        code_column(attribute, *reader, PeekWord<int32>{mask_of(column)});
        break;
      case 8:
        code_column(attribute, *reader, PeekWord<int64>{mask_of(column)});
        break;
      default:
        for (std::size_t row = 0; row < size_; ++row) read_value(attribute, row, reader);
    }
  }
  used_words_ = size_ = 0;
  has_nulls_ = false;
}

}  // namespace bayes::pg
