#pragma once

#include <array>
#include <cstdint>

#include "base/byte_dictionary.hpp"
#include "data/ingest/column_builder.hpp"
#include "pg/sql_value.hpp"

namespace bayes::pg {

/// Turns one column's Datums into a batch for its builder. Each distinct value is decoded once.
class ColumnReader {
 public:
  ColumnReader(const SqlType& type, ColumnBuilder& builder) : type_(type), builder_(&builder) {}

  /// Call before the first row.
  void use_collation(unsigned collation);

  bool takes_codes() const { return builder_->mode() == ColumnBuilder::Mode::codes; }

  void set_null(std::size_t row);
  void set(std::size_t row, Datum value);

  /// While `takes_codes()`, a caller may look known values up itself and write their codes here.
  /// `set` makes the finder stale.
  ByteDictionary::Finder finder() const { return dictionary_.finder(); }
  std::uint16_t* codes() { return codes_.data(); }

  void end_batch(std::size_t rows);

 private:
  SqlValue decode(Datum value) const;
  void set_code(std::size_t row, const ByteKey& key, Datum value);
  std::string_view stored_bytes(const Datum& value) const;
  double number_of(Datum value);

  SqlType type_;
  ColumnBuilder* builder_;
  ByteDictionary dictionary_;
  std::array<std::uint16_t, ColumnBuilder::batch_rows> codes_{};
  std::array<double, ColumnBuilder::batch_rows> numbers_{};
};

}  // namespace bayes::pg
