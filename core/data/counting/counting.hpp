#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "data/dataset.hpp"

// Counts the weight of the rows in each combination of some variables' states. These are the
// sufficient statistics of every discrete score, test and estimate. `count_table` makes one table
// by a histogram (histogram.hpp). A structure search needs many tables that differ in one variable,
// so a `Counter` splits the rows once for all of them, and counts each table in one of three ways:
//
//     small tables   by intersecting bitmaps of rows (state_bitmaps.hpp, bitmap_split.hpp)
//     larger ones    by a histogram
//     the largest    by sorting the rows, for just the cells that occur (sparse_split.hpp)
//
// counting_kernels.hpp has the vector loops. family_groups.hpp packs families into few passes, for
// a source on which each pass is costly. products.hpp does for continuous columns what counting
// does for the others.

namespace bayes {

/// The weight of each combination of the variables' states, the last variable varying fastest. Rows
/// with a NULL among them are skipped. Refuses a table past the memory budget; a caller that keeps
/// the result reserves it. Any thread.
std::vector<double> count_table(const Dataset& data, std::span<const VariableId> variables,
                                Context& context);

/// Counts of a candidate against a target, for each configuration of some given variables. The cell
/// of a count is `(configuration * candidate_states + candidate) * target_states + target`.
struct Contingency {
  int candidate_states = 1;
  int target_states = 1;
  std::span<const double> counts;
  /// Empty when `counts` has every cell, the last given variable varying fastest. Otherwise the
  /// cell of each count, ascending; only configurations that occur are then numbered.
  std::span<const std::uint64_t> cells{};

  bool is_dense() const { return cells.empty(); }
  std::uint64_t cell(std::size_t position) const { return is_dense() ? position : cells[position]; }
};

/// The dense tables of several candidates, side by side. A line is a cell of the given variables
/// and the target, which varies fastest, and a column is a state of a candidate. A loop along a
/// line is much quicker than one small loop for each table.
struct TablesAbreast {
  struct Candidate {
    /// Among those that were asked for.
    std::size_t position;
    /// All its states but the last have the columns from `first_column` up to `end_column`.
    std::size_t first_column;
    std::size_t end_column;
    std::size_t last_state_column;
  };

  int target_states = 1;
  /// Some columns may belong to no candidate.
  std::size_t width = 0;
  std::span<const Candidate> candidates;
  std::span<const double> counts;
  /// Per line, the weight of its rows.
  std::span<const double> totals;

  std::span<const double> line(std::size_t cell) const {
    return counts.subspan(cell * width, width);
  }
  /// One candidate's own table, which lies in `space`.
  Contingency table_of(const Candidate& candidate, std::vector<double>& space) const;
};

class StateBitmaps;

/// Counts many tables of one dataset without NULLs, which must outlive it. Sums are exact, also of
/// fractional weights, so no count depends on the order of the rows. Thread-safe.
class Counter {
 public:
  /// Receives a position in `candidates`, and a table that lasts until it returns.
  using Visitor = std::function<void(std::size_t, const Contingency&)>;
  using AbreastVisitor = std::function<void(const TablesAbreast&)>;

  Counter(const Dataset& data, Context& context);
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter();

  const Dataset& data() const { return data_; }
  double total_weight() const { return total_weight_; }
  /// The weight of each state.
  std::span<const double> marginal(VariableId variable) const { return marginals_[variable]; }

  /// Visits each candidate's table once, in any order. Candidates share the work of splitting the
  /// rows, so one call for many is much faster than a call for each. Tables that are counted side
  /// by side go to `visit_abreast` instead, if there is one.
  void count_each(std::span<const VariableId> given, VariableId target,
                  std::span<const VariableId> candidates, const Visitor& visit,
                  const AbreastVisitor& visit_abreast = nullptr) const;

 private:
  const Dataset& data_;
  Context& context_;
  Reservation memory_;
  /// The rows' weights, rounded so that their sums are exact.
  std::vector<double> weights_;
  double total_weight_ = 0;
  std::vector<std::vector<double>> marginals_;
  std::unique_ptr<const StateBitmaps> bitmaps_;
};

}  // namespace bayes
