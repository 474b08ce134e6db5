#pragma once

#include "model/network.hpp"
#include "parameters/fit_problem.hpp"
#include "parameters/update/state_moves.hpp"

namespace bayes {

/// Whether a variable's states can change: its own table and those of its children have counts.
bool can_change_states(const Network& network, VariableId id);

/// A problem that fits `network` again, with its counts times `decay` as the past. `variables` are
/// its own after `moves`. Nodes without counts are kept as they are.
///
/// Counts that stood in for NULLs are no evidence: at EM's fixed point they only echo the estimate
/// p. So a row of a table continues from counts - imputed p, which has the same estimate and the
/// weight of what was observed.
FitProblem continued_problem(const Network& network, std::span<const Variable> variables,
                             std::span<const StateMoves> moves, double decay,
                             const ParameterOptions& options, Context& context);

}  // namespace bayes
