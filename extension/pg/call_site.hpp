#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pg/cell.hpp"
#include "pg/visibility.hpp"

struct FunctionCallInfoBaseData;
struct MemoryContextData;

namespace bayes::pg {

class LoadedModel;

/// What one place in a query keeps between its calls, in `fn_extra`.
struct CallSite {
  /// Made on the first call, and destroyed with the query.
  static CallSite& of(FunctionCallInfoBaseData* info);

  struct Argument {
    std::string name;
    unsigned type = 0;
    /// For a model: the one last read, and under what conditions.
    std::shared_ptr<LoadedModel> model{};
    TableId table{};
    std::string table_name{};
    Visibility visibility{};
  };

  std::vector<Argument> arguments;
  unsigned result_type = 0;
  std::shared_ptr<void> kept{};
  /// Holds the values of one result row.
  MemoryContextData* row_memory = nullptr;
};

}  // namespace bayes::pg
