#pragma once

#include <span>
#include <string>

#include "data/ingest/column_builder.hpp"
#include "data/raw_table.hpp"

namespace bayes {

/// What a column is when the user has not said.
struct ColumnJudgement {
  VariableKind kind = VariableKind::category;
  /// Why it is better left out, or empty.
  std::string objection{};
};

/// Whole numbers under a name such as `store_id`, whose size means nothing.
bool holds_codes(const ColumnInfo& info);

/// `account_number` may name a key, but `visit_number` a count: the values must decide.
bool may_name_a_key(std::string_view name);

/// Whether nearly all values are e-mail addresses.
bool holds_addresses(const RawColumn& column);

/// Whether a column's values only tell its rows or entities apart.
bool is_identifier(const RawColumn& column, const RawTable& table, Context& context);

/// It goes by the whole source, and counts an entity's value once.
ColumnJudgement judge_column(const RawColumn& column, const RawTable& table, Context& context);

/// A category with the column's values as states, the rare ones pooled if there are very many.
Variable category_variable(const RawColumn& column, const RawTable& table, Context& context);

/// Whether a value with that many observations shares a state, in a column of that many values.
bool is_rare(double observations, std::size_t values);

/// Adds or removes the pooled state, as the variable has pooled values or not, and notes how many.
void update_pooled_state(Variable& variable);

/// Adds a last state that stands for NULL.
void add_null_state(Variable& variable);

}  // namespace bayes
