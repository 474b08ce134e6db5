#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>

#include "pg/cell.hpp"

namespace bayes::pg {

struct SqlParameter {
  unsigned type;
  Datum value;
};

/// Runs a statement that may write, with the caller's rights, and returns the rows it affected.
/// `first_column`, if given, sees each returned row's first value that is not NULL. The SQL must
/// qualify every name and operator, since the search path is the caller's.
std::uint64_t execute(const std::string& sql, std::initializer_list<SqlParameter> parameters = {},
                      const std::function<void(Datum)>& first_column = {});

}  // namespace bayes::pg
