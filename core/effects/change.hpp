#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "learning/prepare/prepare.hpp"

// Splits the change in an outcome's mean between two sets of rows among the columns.
//
// One graph is learned on all rows, with the outcome last and with one more root that says which
// side a row is on. That root's arcs cost score, so the search prefers the directions under which
// few tables change. Each side then gets its own tables, from plain counts. A table holds few
// parents, so the outcome's mean is a table of its parents plus an additive term for each other
// column that matters. change_shares.hpp gives each variable's Shapley value, and the outcome keeps
// the rest of the change, so the parts add up to what the rows show. within_bins.hpp adds what a
// number has moved inside its bins, and separating_columns.hpp deals with a column whose two sides
// share no values. segments.hpp finds where each variable changed most.

namespace bayes {

struct ChangeRequest {
  /// The rows before this one are from before the change.
  std::size_t first_after;
  int outcome;
  std::optional<std::string> state;
  /// Over the prepared variables.
  std::vector<std::vector<VariableId>> tiers;
  std::uint64_t seed;
};

struct Contribution {
  std::string variable;
  double contribution;
  /// Nothing when the mean has not changed.
  std::optional<double> share{};
  /// JSON.
  std::string segment{};
  /// NaN where a side has no value there.
  std::array<double, 2> means{};
  /// Of the hypothesis that its distribution, given its parents, is the same on both sides.
  double p_value = 1;
};

/// The largest first. `prepared` is of the table, and has the outcome.
std::vector<Contribution> explain_change(const RawTable& table, const Prepared& prepared,
                                         const ChangeRequest& request, Context& context);

}  // namespace bayes
