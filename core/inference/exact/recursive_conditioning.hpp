#pragma once

#include <span>

#include "inference/exact/component_solver.hpp"

namespace bayes {

/// Darwiche's recursive conditioning, with a plan's steps as the decomposition tree. It remembers
/// the results of as many nodes as `cache_cells` and the memory budget allow, smallest first, and
/// computes the others again. Arguments and result are as for `ExactQuery::add_joint`.
double condition_recursively(ComponentSolver& solver, const Component& component,
                             std::span<const int> kept, std::span<const std::size_t> strides,
                             double* output, Context& context);

}  // namespace bayes
