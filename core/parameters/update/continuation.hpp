#pragma once

#include "model/network.hpp"
#include "parameters/fit_problem.hpp"
#include "parameters/update/state_moves.hpp"

// Fitting that continues from a model, whose rows are gone. Its counts are sufficient statistics,
// so they become the `PastCounts` of a new problem, and the ordinary fit adds the new rows to them.
// Where a variable's states have changed, state_moves.hpp shares the old counts out among the new
// states.

namespace bayes {

/// Whether a variable's states can change: its own table and those of its children have counts.
bool can_change_states(const Network& network, VariableId id);

/// A problem that fits `network` again, with its counts times `decay` as each family's `past`.
/// `variables` are its own after `moves`. Nodes without counts are kept as they are.
///
/// Counts that stood in for NULLs are no evidence: at EM's fixed point they only echo the estimate
/// p. So a CPT row continues from counts - imputed p, which has the same estimate and the
/// weight of what was observed.
FitProblem continued_problem(const Network& network, std::span<const Variable> variables,
                             std::span<const StateMoves> moves, double decay,
                             const ParameterOptions& options, Context& context);

}  // namespace bayes
