#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "network/distribution.hpp"

namespace bayes {

/// The most cells that a learned table may have.
inline constexpr double max_table_cells = 1 << 24;

FamilyShape shape_of(std::span<const Variable> variables, const Dag& dag, VariableId node);

/// The parents, then the node.
std::vector<VariableId> family_of(const Dag& dag, VariableId node);

/// Throws `limit_exceeded`, naming the variable, when its family is too large for a table.
void require_table_fits(const Variable& variable, const FamilyShape& shape);

/// `counts`, laid out for `to`, where state s of the family's member m (the parents, then the
/// child) has become `new_states[m][s]`. States may merge.
std::vector<double> move_states(std::span<const double> counts, const FamilyShape& from,
                                const FamilyShape& to,
                                std::span<const std::vector<State>> new_states);

/// One table of counts per variable, laid out like its `Table`, summed over any number of batches.
class FamilyCounts {
 public:
  /// All zero. Refuses a family that is too large for a table.
  FamilyCounts(std::span<const Variable> variables, Dag dag, Context& context);

  /// Counts each row in every family of which it holds all members.
  void add(const Dataset& data, Context& context);
  /// The same for one family; the other columns of `data` are not read.
  void add(VariableId node, const Dataset& data, Context& context);

  /// Follows a change of states: state s of variable v becomes `new_states[v][s]` of
  /// `variables[v]`.
  void move_states(std::span<const Variable> variables,
                   std::span<const std::vector<State>> new_states, Context& context);

  const Dag& dag() const { return dag_; }
  const FamilyShape& shape(VariableId node) const { return shapes_[node]; }
  std::span<const double> table(VariableId node) const { return tables_[node]; }
  std::span<double> table(VariableId node) { return tables_[node]; }

 private:
  Dag dag_;
  std::vector<FamilyShape> shapes_;
  std::vector<std::vector<double>> tables_;
  Reservation memory_;
};

}  // namespace bayes
