#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <shared_mutex>

#include "base/byte_dictionary.hpp"
#include "data/ingest/column_builder.hpp"
#include "pg/sql_value.hpp"

namespace bayes::pg {

/// One column's part of a batch of rows. The column's mode says which of the two it holds.
struct ColumnCells {
  std::array<std::uint16_t, ColumnBuilder::batch_rows> codes;
  std::array<double, ColumnBuilder::batch_rows> numbers;

  void set_null(std::size_t row);
};

/// Turns one column's Datums into batches for its builder. Each distinct value is decoded once.
class ColumnReader {
 public:
  using Mode = ColumnBuilder::Mode;

  ColumnReader(const SqlType& type, ColumnBuilder& builder)
      : type_(type), builder_(&builder), mode_(builder.mode()) {}

  /// Call before the first row.
  void use_collation(unsigned collation);

  void set(ColumnCells& cells, std::size_t row, Datum value);
  void end_batch(const ColumnCells& cells, std::size_t rows);

  /// Any thread may call the members below while it holds this.
  std::shared_lock<std::shared_mutex> hold_still() const { return std::shared_lock(*changes_); }
  Mode mode() const { return mode_; }
  /// `set`, unless the value is new or only the server can read it.
  bool try_set(ColumnCells& cells, std::size_t row, Datum value) const;
  /// In `Mode::codes`, for a caller that looks known values up itself.
  ByteDictionary::Finder finder() const { return dictionary_.finder(); }

 private:
  SqlValue decode(Datum value) const;
  int add_code(Datum value);
  ByteKey key_of(const Datum& value) const;
  std::string_view stored_bytes(const Datum& value) const;
  double number_of(Datum value);

  SqlType type_;
  ColumnBuilder* builder_;
  /// Held to change the two members after it.
  std::unique_ptr<std::shared_mutex> changes_ = std::make_unique<std::shared_mutex>();
  Mode mode_;
  ByteDictionary dictionary_;
};

}  // namespace bayes::pg
