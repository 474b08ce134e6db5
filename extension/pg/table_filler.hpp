#pragma once

#include <string>

#include "pg/cell.hpp"

struct TupleDescData;
struct Tuplestorestate;

namespace bayes::pg {

/// Inserts rows into a table by INSERT, with the caller's rights, many at a time.
class TableFiller {
 public:
  /// The descriptor is the table's, and must outlive this.
  TableFiller(std::string qualified_name, TupleDescData* columns);
  TableFiller(const TableFiller&) = delete;
  TableFiller& operator=(const TableFiller&) = delete;

  void add(const Datum* values, const bool* nulls);
  /// Inserts the rows that have been added since the last call.
  void flush();
  /// Flushes. After an error the transaction cleans up instead.
  void finish();

 private:
  std::string qualified_name_;
  TupleDescData* columns_;
  Tuplestorestate* rows_;
};

/// The type of a table's rows.
unsigned row_type_of(TableId table);

}  // namespace bayes::pg
