#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_dictionary.hpp"
#include "pg/memory_scope.hpp"
#include "pg/models/model_cache.hpp"
#include "pg/sql_value.hpp"

struct TupleDescData;

namespace bayes::pg {

/// Turns one column's values into states, and remembers a bounded number of them.
class CellMatcher {
 public:
  CellMatcher(const SqlType& type, const Variable& variable, const StateMatcher& matcher,
              MemoryBudget& memory);

  const SqlType& type() const { return type_; }
  /// `value` is not NULL, and lies in a tuple that ends at `tuple_end`.
  Match read(Datum value, const char* tuple_end);

 private:
  Match match(Datum value) const;
  Match match_and_remember(Datum value, const ByteKey& key);

  /// A value's entry is its state when that says everything; else `max_states` plus its place in
  /// `matches_`.
  ByteDictionary known_;
  /// 0 where matching is no slower than looking up.
  std::size_t capacity_;
  SqlType type_;
  const Variable& variable_;
  const StateMatcher& matcher_;
  std::vector<Match> matches_;
  Reservation memory_;
};

/// Which column of a row type holds each variable of a model. A backend's statements share it for
/// as long as no type changes; whoever holds it must also hold the model.
class RowLayout {
 public:
  static constexpr int no_column = -1;

  /// `modifier` tells anonymous record types apart. Throws when no column matches a variable.
  static std::shared_ptr<RowLayout> of(unsigned type, std::int32_t modifier, LoadedModel& model,
                                       Context& context);
  RowLayout(unsigned type, std::int32_t modifier, LoadedModel& model, MemoryBudget& memory);

  bool describes(unsigned type, std::int32_t modifier) const;
  TupleDescData* descriptor() const { return descriptor_; }
  int columns() const;
  int column_of(VariableId id) const { return column_of_[id]; }
  /// Those that have a column, ascending.
  const std::vector<VariableId>& variables() const { return variables_; }

  /// The columns that learning left out as constant, each with that value.
  const std::vector<std::pair<int, const std::string*>>& constants() const { return constants_; }
  bool has_constants() const { return !constants_.empty(); }

  /// The variables without a column whose value could change the prediction of `target` from those
  /// with one. Hidden variables are not among them.
  std::vector<std::string> lacking_inputs(VariableId target) const;
  /// Whether there are any; the graph is searched once for each target.
  bool lacks_inputs(VariableId target) {
    std::optional<bool>& lacks = lacks_inputs_[target];
    if (!lacks) lacks = !lacking_inputs(target).empty();
    return *lacks;
  }

  CellMatcher& matcher(VariableId id) { return matchers_[id] ? *matchers_[id] : make_matcher(id); }

  /// The last row imputed. `(bn.impute(...)).*` asks for it again once per column.
  struct Memo {
    unsigned declared_type = 0;
    std::string settings;
    std::string input;
    std::string output;
    /// A filled variable that `lacks_inputs`, or `unobserved`.
    VariableId short_of_inputs = unobserved;
  };
  Memo& memo() { return memo_; }

 private:
  void match_columns();
  CellMatcher& make_matcher(VariableId id);

  unsigned type_;
  std::int32_t modifier_;
  std::uint64_t catalog_version_;
  LoadedModel& model_;
  MemoryBudget& budget_;
  OwnedMemory memory_;
  TupleDescData* descriptor_ = nullptr;
  std::vector<int> column_of_;
  std::vector<VariableId> variables_;
  std::vector<std::pair<int, const std::string*>> constants_;
  std::vector<std::unique_ptr<CellMatcher>> matchers_;
  std::vector<std::optional<bool>> lacks_inputs_;
  Memo memo_;
};

}  // namespace bayes::pg
