#pragma once

#include <span>
#include <string>

#include "data/column_builder.hpp"
#include "data/marginal_table.hpp"

namespace bayes {

/// What a column is when the user has not said.
struct ColumnRole {
  VariableKind kind = VariableKind::category;
  /// Why it is better left out, or empty.
  std::string objection{};
};

/// Whole numbers under a name such as `store_id`, whose size means nothing.
bool holds_codes(const ColumnInfo& info);

ColumnRole judge_column(const RawColumn& column, const RawTable& table, Context& context);

/// A category with the column's values as states, the rare ones pooled if there are very many.
Variable category_variable(const RawColumn& column, const RawTable& table, Context& context);

/// Adds a last state that stands for NULL.
void add_null_state(Variable& variable);

}  // namespace bayes
