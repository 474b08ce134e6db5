#pragma once

#include <optional>

#include "data/numeric_table.hpp"
#include "learning/prepare.hpp"

namespace bayes {

/// Raw columns as unbinned variables, in the same order as those of `Prepared`.
struct PreparedNumbers {
  NumericTable table;
  NameIndex names;
  std::optional<VariableId> target{};
};

/// Keeps the columns of quantities, and any that the options name. Sends one notice of the rest.
PreparedNumbers prepare_numbers(const RawTable& table, const PrepareOptions& options,
                                Context& context);

}  // namespace bayes
