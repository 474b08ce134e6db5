#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/context.hpp"
#include "data/raw_table.hpp"

namespace bayes::pg {

/// A table, a view or a SELECT, read with the caller's rights and unable to write.
class Source {
 public:
  /// Analyses the source without running it.
  explicit Source(const std::string& source);

  const std::vector<ColumnInfo>& columns() const { return columns_; }
  const NameIndex& names() const { return names_; }
  /// What follows FROM to read the source: a qualified name, or the query in parentheses.
  const std::string& from_clause() const { return from_clause_; }
  /// The table or view, if the source is one.
  std::optional<unsigned> relation() const { return relation_; }
  unsigned sql_type(int column) const { return sql_types_[column]; }

  /// Runs the source once, and returns the columns at the given positions, in that order. Throws
  /// `unusable_data` when it has no rows.
  RawTable read(std::span<const int> columns, const std::optional<std::string>& weight,
                Context& context) const;

  /// `read` for the columns that match `variables`, which become their states.
  Dataset read_as(std::span<const Variable> variables, const std::optional<std::string>& weight,
                  Context& context) const;

 private:
  std::string from_clause_;
  std::optional<unsigned> relation_;
  std::vector<ColumnInfo> columns_;
  std::vector<unsigned> sql_types_;
  NameIndex names_;
};

}  // namespace bayes::pg
