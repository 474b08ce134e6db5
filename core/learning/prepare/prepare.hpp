#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/raw_table.hpp"
#include "learning/prepare/column_options.hpp"
#include "learning/prepare/continuous_columns.hpp"
#include "model/model.hpp"

// Turns a table's raw columns into variables and coded rows. column_options.hpp reads what the user
// has said of a column. Where that leaves a choice, column_judgement.hpp decides whether the column
// is a category, is binned or is left out, and pools rare categories. full_names.hpp recognises
// people's names. continuous_columns.hpp keeps numbers unbinned for Gaussian and mixed data.
// column_notices.hpp tells the user what was left out or may have been misread. bin_summaries.hpp
// keeps the variables' summaries true of all rows, when they were made from a sample or more rows
// arrive.

namespace bayes {

/// All names are those of the table's columns, exactly.
struct PrepareOptions {
  std::vector<ColumnOptions> by_column{};
  /// Columns to keep even if they look like keys or constants, unless they are all NULL.
  std::vector<std::string> listed{};
  /// Columns that must become variables.
  std::vector<std::string> needed{};
  std::optional<std::string> target{};
  /// Columns that are no variables, whether the table has them or not.
  std::vector<IgnoredColumn> ignored{};
  /// Columns that were read only to find entities, and that nobody expects as variables.
  std::vector<std::string> only_keys{};
  /// A column of text that orders the rows, and is a variable only if it holds dates.
  std::optional<std::string> variable_if_moment{};
  /// Gaussian data leaves out the columns that are no numbers.
  DataKind data = DataKind::discrete;
  std::uint64_t seed = 0;

  const ColumnOptions* options_for(std::string_view name) const;
};

/// Raw columns as variables and coded rows.
struct Prepared {
  /// In the order of a hash of their names, so that nothing depends on the order of the columns.
  std::vector<Variable> variables;
  Dataset data;
  NameIndex names;
  /// Per variable, its column in the table; hidden variables count on from the last column.
  std::vector<int> columns;
  std::optional<VariableId> target{};
  std::vector<IgnoredColumn> ignored{};
};

/// The share of the source's weight that has no value of the variable.
double null_fraction_of(const Variable& variable, const RawColumn& column, const RawTable& table);

/// Makes a variable of each useful column, as the user's options and else `judge_column` say.
Prepared prepare(const RawTable& table, const PrepareOptions& options, Context& context);

/// Copies each column's prior and distribution to `parameters`.
void apply_column_options(const PrepareOptions& options, ParameterOptions& parameters);

/// Puts a model over the prepared variables into the order of the table's columns, and records the
/// target and the columns left out.
Model in_column_order(Model model, const Prepared& prepared);

}  // namespace bayes
