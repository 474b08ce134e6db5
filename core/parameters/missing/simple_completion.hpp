#pragma once

#include <span>

#include "base/context.hpp"
#include "data/dataset.hpp"

namespace bayes {

/// The rows without NULLs. Throws `unusable_data` when there is none.
Dataset drop_incomplete_rows(const Dataset& data, Context& context);

[[noreturn]] void throw_no_complete_rows();

/// The most frequent state, the first of equals. Throws `unusable_data` when there is no count.
State mode_of(std::span<const double> counts, const Variable& variable);

/// Each NULL replaced by its column's state in `states`.
Dataset fill_with_states(const Dataset& data, std::span<const State> states, Context& context);

/// Each NULL replaced by its column's mode.
Dataset fill_with_modes(const Dataset& data, std::span<const Variable> variables, Context& context);

/// The weight of the rows that hold all of `variables`.
double complete_weight(const Dataset& data, std::span<const VariableId> variables,
                       Context& context);

}  // namespace bayes
