#pragma once

#include <span>
#include <vector>

#include "conditional/distribution.hpp"
#include "graph/dag.hpp"

namespace bayes {

/// The most cells that a learned table may have.
inline constexpr double max_table_cells = 1 << 24;

/// A category with more states is large.
inline constexpr int many_states = 100;

FamilyShape shape_of(std::span<const Variable> variables, const Dag& dag, VariableId node);

/// The parents, then the node.
std::vector<VariableId> family_of(const Dag& dag, VariableId node);

/// Throws `limit_exceeded`, naming the variable, when its family is too large for a table.
void require_table_fits(const Variable& variable, const FamilyShape& shape);

/// Whether a family joins large categories, so that its table is better held as the cells that
/// occur.
bool suits_sparse_table(const FamilyShape& shape);

}  // namespace bayes
