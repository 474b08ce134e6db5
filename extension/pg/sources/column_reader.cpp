#include "pg/sources/column_reader.hpp"

#include <cmath>
#include <limits>
#include <mutex>
#include <span>

#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {

void ColumnCells::set_null(std::size_t row) {
  codes[row] = ColumnBuilder::null_code;
  numbers[row] = std::numeric_limits<double>::quiet_NaN();
}

void ColumnReader::use_collation(unsigned collation) {
  if (type_.ignores_case(collation)) builder_->ignore_case();
}

SqlValue ColumnReader::decode(Datum value) const {
  return naming_column(builder_->outline().info.name, [&] { return type_.read(value); });
}

bool ColumnReader::try_set(ColumnCells& cells, std::size_t row, Datum value) const {
  if (mode_ == Mode::nothing) return true;
  if (type_.length() == -1) {
    const auto* stored = reinterpret_cast<const varlena*>(DatumGetPointer(value));
    if (VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored)) return false;
  }
  if (mode_ == Mode::codes) {
    const int code = dictionary_.find(key_of(value));
    cells.codes[row] = static_cast<std::uint16_t>(code);
    return code != ByteDictionary::absent;
  }
  if (type_.value_type() == ValueType::interval) return false;
  const std::optional<double> number = mode_ == Mode::digests
                                           ? ColumnBuilder::digest_of(stored_bytes(value))
                                           : plain_quantity_of(value, type_.base_type());
  cells.numbers[row] = number.value_or(0);
  return number.has_value();
}

void ColumnReader::set(ColumnCells& cells, std::size_t row, Datum value) {
  if (try_set(cells, row, value)) return;
  if (type_.value_type() == ValueType::interval && type_.counts_months(value)) {
    builder_->note_months();
  }
  if (mode_ == Mode::codes) {
    cells.codes[row] = static_cast<std::uint16_t>(add_code(value));
  } else {
    cells.numbers[row] =
        mode_ == Mode::digests ? ColumnBuilder::digest_of(stored_bytes(value)) : number_of(value);
  }
}

std::string_view ColumnReader::stored_bytes(const Datum& value) const {
  if (type_.by_value()) return {reinterpret_cast<const char*>(&value), sizeof value};
  if (type_.length() == -1) return bytes_of(value);
  const char* bytes = DatumGetPointer(value);
  return {bytes, type_.length() > 0 ? static_cast<std::size_t>(type_.length()) : strlen(bytes)};
}

ByteKey ColumnReader::key_of(const Datum& value) const {
  return type_.by_value() ? ByteKey::of_word(value) : ByteKey::of(stored_bytes(value));
}

int ColumnReader::add_code(Datum value) {
  const ByteKey key = key_of(value);
  // A toasted value has not been looked up yet.
  if (const int known = dictionary_.find(key); known != ByteDictionary::absent) return known;
  SqlValue read = decode(value);
  if (type_.value_type() == ValueType::text)
    read.number = ColumnBuilder::digest_of(stored_bytes(value));
  const bool says_more =
      type_.value_type() == ValueType::interval ||
      (type_.value_type() == ValueType::timestamp && std::abs(read.number) >= far_seconds);
  const int code = says_more ? builder_->add_time(read.number, type_.spell(value))
                             : builder_->add_value(read.number, read.text);
  // Endless spellings of NULL would otherwise fill the dictionary without adding a value.
  if (code != ColumnBuilder::null_code || dictionary_.size() < max_states) {
    const std::scoped_lock lock(*changes_);
    dictionary_.insert(key, code);
  }
  return code;
}

double ColumnReader::number_of(Datum value) {
  if (type_.value_type() != ValueType::text) return quantity_of(value, type_.base_type());
  return builder_->read_number(decode(value).text.value_or(""));
}

void ColumnReader::end_batch(const ColumnCells& cells, std::size_t rows) {
  if (mode_ == Mode::codes) {
    builder_->end_batch(std::span(cells.codes).first(rows));
  } else if (mode_ != Mode::nothing) {
    builder_->end_batch(std::span(cells.numbers).first(rows));
  }
  if (builder_->mode() == mode_) return;
  const std::scoped_lock lock(*changes_);
  mode_ = builder_->mode();
  dictionary_.clear();
}

}  // namespace bayes::pg
