#pragma once

#include <string_view>

namespace bayes {

/// With the word `id`: `id`, `store_id`, `Store ID` or `storeId`, but not `paid`. `word` is in
/// lower case.
bool ends_with_word(std::string_view name, std::string_view word);

/// Whether a column's name says that its numbers are codes, whose order means nothing.
bool names_codes(std::string_view name);

}  // namespace bayes
