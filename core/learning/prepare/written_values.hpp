#pragma once

#include "data/raw_table.hpp"

// What a variable must know of its column to write values that the column could hold.

namespace bayes {

/// Sets the notation, and for a binned variable the list of its values if that is closed.
void note_written_values(Variable& variable, const RawColumn& column, const RawTable& table);

/// The same for a variable that was `old` before the table's rows came; `column` may be null.
void update_written_values(Variable& variable, const Variable& old, const RawColumn* column);

}  // namespace bayes
