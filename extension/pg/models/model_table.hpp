#pragma once

#include "pg/cell.hpp"

namespace bayes::pg {

/// The OID of `bn.network`.
unsigned network_type();

/// The number of a relation's `network` column, or 0 when it has none of that type.
int network_column(TableId table);

}  // namespace bayes::pg
