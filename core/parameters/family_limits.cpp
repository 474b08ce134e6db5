#include "parameters/family_limits.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "conditional/sparse_table.hpp"

namespace bayes {

FamilyShape shape_of(std::span<const Variable> variables, const Dag& dag, VariableId node) {
  FamilyShape shape{.states = variables[node].size()};
  for (const VariableId parent : dag.parents(node)) {
    shape.parent_states.push_back(variables[parent].size());
  }
  return shape;
}

std::vector<VariableId> family_of(const Dag& dag, VariableId node) {
  std::vector<VariableId> family = dag.parents(node);
  family.push_back(node);
  return family;
}

void require_table_fits(const Variable& variable, const FamilyShape& shape) {
  if (shape.cells() <= max_table_cells) return;
  throw Error(
      ErrorKind::limit_exceeded,
      fmt::format("the table of {} given its {} parents would have {:.3g} cells, more than "
                  "the limit of {:.0f}",
                  quote(variable.name), shape.parent_states.size(), shape.cells(), max_table_cells),
      "Give it fewer parents, or a compact distribution such as \"tree\" or \"noisy_max\" "
      "in the variables argument.");
}

bool suits_sparse_table(const FamilyShape& shape) {
  // Past this, a table between two large categories is nearly all empty cells.
  constexpr double most_dense_cells = 1 << 18;
  const auto is_large = [](int states) { return states > many_states; };
  const auto large = std::ranges::count_if(shape.parent_states, is_large) + is_large(shape.states);
  return large > 0 && shape.cells() > (large > 1 ? most_dense_cells : max_table_cells) &&
         shape.configurations() < max_sparse_configurations;
}

}  // namespace bayes
