#include "pg/tuple_batch.hpp"

#include <cstring>

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

constexpr std::size_t batch_words = (256 << 10) / sizeof(std::uint64_t);
/// `ByteKey::of_padded` reads past the last value.
constexpr std::size_t padding_words = 4;

const char* align_to(const char* position, char alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(position);
  return position + (att_align_nominal(address, alignment) - address);
}

/// The start of a variable-length value: one with a short header is not aligned.
const char* varlena_start(const char* position, char alignment) {
  return VARATT_NOT_PAD_BYTE(position) ? position : align_to(position, alignment);
}

}  // namespace

TupleBatch::TupleBatch(TupleDescData* columns)
    : columns_(columns), no_nulls_(BITMAPLEN(columns->natts), 0xFF) {
  storage_.reserve(batch_words + padding_words);
}

bool TupleBatch::add(const HeapTupleData& tuple) {
  const std::size_t end = used_words_ + (tuple.t_len + 7) / sizeof(std::uint64_t);
  if (size_ == cursors_.size() || end > batch_words) return false;
  if (storage_.size() < end + padding_words) storage_.resize(end + padding_words);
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

/// `step(row, position)` takes one value, and returns the position after it.
template <class Step>
void TupleBatch::for_each_value(int attribute, ColumnReader* reader, Step step) {
  const std::size_t rows = size_;
  if (!has_nulls_) {
    for (std::size_t row = 0; row < rows; ++row) cursors_[row] = step(row, cursors_[row]);
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (!att_isnull(attribute, bitmaps_[row])) {
      cursors_[row] = step(row, cursors_[row]);
    } else if (reader != nullptr) {
      reader->set_null(row);
    }
  }
}

template <class Word>
void TupleBatch::read_words(int attribute, ColumnReader& reader) {
  const char alignment = TupleDescAttr(columns_, attribute)->attalign;
  const std::uintptr_t mask = att_align_nominal(1, alignment) - 1;
  for_each_value(attribute, &reader, [&](std::size_t row, const char* position) {
    position += -reinterpret_cast<std::uintptr_t>(position) & mask;
    const auto value = static_cast<Datum>(*reinterpret_cast<const Word*>(position));
    reader.set_code(row, ByteKey::of_word(value), value);
    return position + sizeof(Word);
  });
}

void TupleBatch::read_varlenas(int attribute, ColumnReader& reader) {
  const char alignment = TupleDescAttr(columns_, attribute)->attalign;
  for_each_value(attribute, &reader, [&](std::size_t row, const char* position) {
    // A TOAST pointer's length reads as -1 here, which is large.
    const std::uint32_t length = VARSIZE_1B(position) - 1U;
    if (VARATT_IS_1B(position) && length <= ByteKey::inline_bytes) [[likely]] {
      reader.set_code(row, ByteKey::of_padded(position + 1, length), PointerGetDatum(position));
      return position + 1 + length;
    }
    position = varlena_start(position, alignment);
    reader.set(row, PointerGetDatum(position));
    return position + VARSIZE_ANY(position);
  });
}

void TupleBatch::read_any(int attribute, ColumnReader* reader) {
  const FormData_pg_attribute& column = *TupleDescAttr(columns_, attribute);
  for_each_value(attribute, reader, [&](std::size_t row, const char* position) {
    position = column.attlen == -1 ? varlena_start(position, column.attalign)
                                   : align_to(position, column.attalign);
    if (reader != nullptr) reader->set(row, fetch_att(position, column.attbyval, column.attlen));
    return att_addlength_pointer(position, column.attlen, position);
  });
}

void TupleBatch::deliver(std::span<ColumnReader* const> readers) {
  for (int attribute = 0; attribute < std::ssize(readers); ++attribute) {
    const FormData_pg_attribute& column = *TupleDescAttr(columns_, attribute);
    ColumnReader* reader = readers[attribute];
    const bool coded = reader != nullptr && reader->takes_codes();
    switch (coded && (column.attbyval || column.attlen == -1) ? column.attlen : 0) {
      case -1:
        read_varlenas(attribute, *reader);
        break;
      case 1:
        read_words<char>(attribute, *reader);
        break;
      case 2:
        read_words<int16>(attribute, *reader);
        break;
      case 4:
        read_words<int32>(attribute, *reader);
        break;
      case 8:
        read_words<int64>(attribute, *reader);
        break;
      default:
        read_any(attribute, reader);
    }
  }
  used_words_ = size_ = 0;
  has_nulls_ = false;
}

}  // namespace bayes::pg
