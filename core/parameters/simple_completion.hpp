#pragma once

#include <span>

#include "base/context.hpp"
#include "data/dataset.hpp"

namespace bayes {

/// The rows without NULLs. Throws `unusable_data` when there is none.
Dataset drop_incomplete_rows(const Dataset& data, Context& context);

/// Each NULL replaced by its column's most frequent state, the first of equals. Throws
/// `unusable_data` for a column without values.
Dataset fill_with_modes(const Dataset& data, std::span<const Variable> variables, Context& context);

/// The weight of the rows that hold all of `variables`.
double complete_weight(const Dataset& data, std::span<const VariableId> variables,
                       Context& context);

}  // namespace bayes
