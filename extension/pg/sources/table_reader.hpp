#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "data/ingest/row_store.hpp"
#include "pg/sql_value.hpp"

namespace bayes::pg {

/// One column of a query's result.
struct QueryColumn {
  int position;
  SqlType type;
  std::string name;
};

/// Is told now and then how many rows have been read, and ends the query by returning false.
using ReadOn = std::function<bool(std::size_t rows)>;

/// Is given one column's value in each row, as the server prints it; nothing for NULL.
using KeyVisitor = std::function<void(std::optional<std::string_view>)>;

struct TableQuery {
  std::string sql;
  /// One per column of the store, at distinct positions.
  std::vector<QueryColumn> columns;
  std::optional<QueryColumn> weight{};
  /// For the progress bar; 0 when unknown.
  double expected_rows = 0;
  /// The position of a `float8` that says how often to store each row.
  std::optional<int> copies{};
  ReadOn read_on{};
  std::optional<QueryColumn> key{};
  KeyVisitor visit_key{};
};

/// Runs the query once and adds its rows to `store`. The caller finishes the store.
void read_query(const TableQuery& query, RowStore& store, Context& context);

/// Temporary files under the server's management, which count towards temp_file_limit.
SpillFactory temporary_files();

}  // namespace bayes::pg
