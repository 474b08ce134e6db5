#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "conditional/kind.hpp"

namespace bayes {

/// The most parent configurations of a sparse table; a double holds each one's number exactly.
inline constexpr double max_sparse_configurations = 0x1p53;

/// A table between large categories, held as the cells that occur:
///
///     P(state | configuration) = own(configuration, state) + spare(configuration) fallback(state)
///
/// `own` is 0 for a cell that is not listed, and `spare` is 1 for a configuration that is not.
/// Its `Statistics` have a count for each listed cell, and a row for each listed configuration.
struct SparseTable {
  static constexpr std::string_view name = "sparse";
  static constexpr const char* member_names[] = {"configurations", "starts",  "states", "own",
                                                 "spare",          "fallback"};

  /// Ascending, numbered like the rows of a `Table`.
  std::vector<std::uint64_t> configurations;
  /// Where the cells of each configuration begin; one more ends the last.
  std::vector<std::uint32_t> starts{0};
  /// Per cell; the states of a configuration ascend.
  std::vector<State> states;
  std::vector<double> own;
  /// Per configuration: what its cells leave of 1.
  std::vector<double> spare;
  /// A distribution over the child's states.
  std::vector<double> fallback;

  void validate(const DistributionCheck& check) const;
  void write_cpt_row(const FamilyShape& shape, ParentStates parents,
                     std::span<double> cpt_row) const;
  double least_probability() const;
  double free_parameters(const FamilyShape& shape) const;
  ParameterLayout layout(const FamilyShape& shape) const;
  std::vector<std::vector<double>*> parameter_blocks();
  std::optional<std::size_t> stored_cpt_row(const FamilyShape& shape, ParentStates parents) const;
  void for_each_stored_cpt_row(const FamilyShape& shape, Context& context,
                               const CptRowVisitor& visit) const;
  ParameterOrder reorder_states(StateReordering& reordering);

  bool operator==(const SparseTable&) const = default;
};

/// The position of a configuration among those listed.
std::optional<std::size_t> find_cpt_row(const SparseTable& table, std::uint64_t configuration);
/// The position, among all cells, of a state of the `row`th listed configuration.
inline std::optional<std::size_t> find_cell(const SparseTable& table, std::size_t row,
                                            State state) {
  const auto end = table.states.begin() + table.starts[row + 1];
  const auto found = std::lower_bound(table.states.begin() + table.starts[row], end, state);
  if (found == end || *found != state) return std::nullopt;
  return found - table.states.begin();
}

/// `row` is what `find_cpt_row` gave.
inline double cpt_row_probability(const SparseTable& table, std::optional<std::size_t> row,
                                  State state) {
  if (!row) return table.fallback[state];
  const std::optional<std::size_t> cell = find_cell(table, *row, state);
  return table.spare[*row] * table.fallback[state] + (cell ? table.own[*cell] : 0);
}
double sparse_probability(const SparseTable& table, std::uint64_t configuration, State state);

/// The listed cells of the average configuration, be it listed or not.
inline double cells_per_cpt_row(const SparseTable& table, double configurations) {
  return static_cast<double>(table.own.size()) / configurations;
}

/// Makes the configurations, and the states of each, ascend.
ParameterOrder sort_cells(SparseTable& table, Context& context);

}  // namespace bayes
