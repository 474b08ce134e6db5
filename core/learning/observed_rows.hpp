#pragma once

#include <string>
#include <vector>

#include "data/raw_table.hpp"
#include "model/network.hpp"
#include "predict/observed_row.hpp"
#include "schema/state_matcher.hpp"

namespace bayes {

/// A table's rows as the row functions would see them. Columns match variables by name. The network
/// and the table must outlive it.
class ObservedRows {
 public:
  ObservedRows(const Network& network, const RawTable& table, Context& context);

  bool has(VariableId id) const { return places_[id] >= 0; }
  /// The positions of the columns that match variables.
  std::vector<int> columns() const;
  /// The columns in which some value matches no state.
  std::vector<std::string> with_unseen_values() const;

  /// For a variable that it `has`.
  int column_of(VariableId id) const { return columns_[places_[id]].position; }
  Match match(VariableId id, std::size_t row) const { return columns_[places_[id]].match(row); }
  /// Leaves variables without a column as they are. Any thread.
  void read(std::size_t row, ObservedRow& observed) const;
  /// Reads only the `needed` variables, if the row has them all; see `Predictor::needed`.
  void read(std::size_t row, std::span<const VariableId> needed, ObservedRow& observed) const;

 private:
  struct MatchedColumn {
    VariableId id;
    int position;
    const RawColumn* raw;
    StateMatcher matcher;
    /// That of NULL first, and then of each code.
    std::vector<Match> by_code{};

    Match match(std::size_t row) const {
      return raw->dense ? matcher.or_nearest(matcher.value(raw->numbers[row], raw->info.type))
                        : by_code[raw->codes.at(row) + 1];
    }
  };

  std::vector<MatchedColumn> columns_;
  std::vector<int> places_;
  std::size_t rows_;
  Reservation memory_;
};

}  // namespace bayes
