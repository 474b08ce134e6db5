#pragma once

#include "data/raw_table.hpp"

namespace bayes {

/// The variable that keeps a column's numbers unbinned. Throws `unusable_data` for a column of text
/// and for an infinite value.
Variable continuous_variable(const RawColumn& column);

}  // namespace bayes
