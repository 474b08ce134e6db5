#pragma once

#include <optional>
#include <span>
#include <vector>

#include "learning/entities/repeats.hpp"

namespace bayes {

/// What the search may use, as positions of columns.
struct EntitySearch {
  /// All that have rows.
  std::vector<int> columns;
  /// Those that the user wants as variables. No entity is told apart by one of them alone.
  std::vector<int> kept{};
  std::optional<int> target{};
  /// Whether to look for columns that tell entities apart only together. That costs a few
  /// milliseconds, which is as long as a quick named search takes.
  bool is_thorough = true;
};

/// Rows that are equal in some columns are one entity.
struct Grouping {
  /// One key, or else the columns that repeat together.
  std::vector<int> columns;
  bool is_by_key = false;
  bool fixes_target = false;
  /// About how many there are.
  double entities = 0;
  /// More equal rows than this are several entities that agree by chance; 0 for no limit.
  std::size_t most_rows = 0;
  /// False where only a combination of plain categories shows them. Those then stay variables, and
  /// keep their states, as if each row were an observation.
  bool is_certain = true;
  /// They may as well be popular values, and are only to be mentioned.
  bool is_doubtful = false;
};

/// The entities that matter most: those that fix the target, and then the largest.
///
/// A key that repeats and determines other columns may name customers, whose next rows will be
/// other customers', or zip codes, which will come again. The first must be held out together, and
/// the second is a variable. They are told apart by what the key is called and holds, by whether it
/// fixes the target, and by how many rows it has. Without a key, columns must repeat together
/// beyond chance, as `judge_repeats` tests.
std::optional<Grouping> search_entities(const RawTable& table, const EntitySearch& search,
                                        Context& context);

/// A column of ten or more labels or integers that fixes the target. Where it was not taken for a
/// key, only the user can say whether its values will come again.
std::optional<int> doubtful_key(const RawTable& table, const EntitySearch& search,
                                Context& context);

}  // namespace bayes
