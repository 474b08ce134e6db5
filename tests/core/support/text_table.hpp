#pragma once

#include <string>
#include <vector>

#include "data/ingest/row_store.hpp"

namespace bayes::testing {

/// A column of text cells; an empty one is NULL.
struct TextColumn {
  std::string name;
  std::vector<std::string> cells;
};

/// The columns as a scan would deliver them. Blocks past `resident_bytes` go to files in memory.
RowStore store_of(const std::vector<TextColumn>& columns, Context& context,
                  std::size_t resident_bytes = std::size_t{1} << 30);

inline RawTable table_of(const std::vector<TextColumn>& columns, Context& context) {
  return store_of(columns, context).take_all(context);
}

}  // namespace bayes::testing
