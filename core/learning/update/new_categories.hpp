#pragma once

#include "data/raw_table.hpp"
#include "learning/update/moved_variable.hpp"

namespace bayes {

/// Gives a variable the type that its old and new values have together: fractions after whole
/// numbers, or words after digits. Bins become categories only if they list all their values.
void widen_type(MovedVariable& moved, const RawColumn& column);

/// Whether a column brings a category of a few numbers so many more that it should be binned.
bool outgrows_categories(const Variable& variable, const RawColumn& column);

/// Makes a category's new values states, or pools the rare ones, and gives a pooled value that is
/// rare no longer a state of its own. Old weights count `decay` times.
void add_categories(MovedVariable& moved, const RawColumn& column, const RawTable& table,
                    double decay, Context& context);

}  // namespace bayes
