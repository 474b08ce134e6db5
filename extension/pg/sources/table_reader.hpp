#pragma once

#include <optional>
#include <span>
#include <string>

#include "data/row_store.hpp"
#include "pg/sql_value.hpp"

namespace bayes::pg {

/// One column of a query's result.
struct QueryColumn {
  int position;
  SqlType type;
  std::string name;
};

struct TableQuery {
  std::string sql;
  /// One per column of the store, at distinct positions.
  std::vector<QueryColumn> columns;
  std::optional<QueryColumn> weight{};
  /// For the progress bar; 0 when unknown.
  double expected_rows = 0;
};

/// Runs the query once and adds its rows to `store`. The caller finishes the store.
void read_query(const TableQuery& query, RowStore& store, Context& context);

/// Temporary files under the server's management, which count towards temp_file_limit.
SpillFactory temporary_files();

}  // namespace bayes::pg
