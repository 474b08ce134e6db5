#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "pg/call.hpp"
#include "pg/queries/row_layout.hpp"
#include "predict/fill.hpp"

namespace bayes::pg {

/// The values of one row, in the server's form.
struct RowValues {
  explicit RowValues(int columns) : values(columns), nulls(std::make_unique<bool[]>(columns)) {}

  void copy_from(const RowValues& other);
  /// False, and no change, without a value.
  bool set(int column, std::optional<Datum> value) {
    if (!value) return false;
    values[column] = *value;
    nulls[column] = false;
    return true;
  }

  std::vector<Datum> values;
  std::unique_ptr<bool[]> nulls;
};

class ColumnWriter;

/// Writes states and numbers into rows, as values that each column's type, modifier and domain
/// allow. Values last until the current memory context is reset.
class RowWriter {
 public:
  /// The layout and the model must outlive it.
  RowWriter(const RowLayout& layout, LoadedModel& model);
  ~RowWriter();

  /// False, and no change, when the column cannot hold the value. For a number it first tries the
  /// nearest training values.
  bool write(const Fill& fill, RowValues& row);
  /// The same for one of a variable's pooled values.
  bool write_label(VariableId variable, std::string_view label, RowValues& row);
  /// Into those of the layout's `constants` that are NULL, as far as they can hold them.
  void write_constants(RowValues& row);
  /// Throws the server's error when the column's domain refuses NULL.
  void require_nullable(int column) const;

  /// Throws the server's error when `type` is a domain over the layout's, and refuses the row.
  void check_domain(const RowValues& row, unsigned type) const;

  /// The row as one value of the layout's type.
  Datum form(const RowValues& row) const;

  /// For a `MemoryScope` around the writing of each of many rows.
  MemoryContextData* scratch() const { return scratch_; }

 private:
  ColumnWriter& column_writer(VariableId variable);

  const RowLayout& layout_;
  LoadedModel& model_;
  OwnedMemory memory_;
  MemoryContextData* scratch_;
  std::vector<std::unique_ptr<ColumnWriter>> writers_;
  std::vector<std::optional<Datum>> constants_;
};

/// The layout of the rows that a set-returning function gives, whose type is that of `argument`.
std::shared_ptr<RowLayout> result_layout(Call& call, std::string_view argument, LoadedModel& model);

/// Throws unless the function's result has the layout's columns; a column list may say otherwise.
void require_result_layout(Call& call, const RowLayout& layout);

}  // namespace bayes::pg
