#pragma once

#include <vector>

#include "learning/prepare/prepare.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// Adds the arcs that tuning cannot try, because their tables would be too large: those between
/// large categories, such as from a zip code to its city. Returns their children, each of which has
/// that one parent and takes a sparse table.
///
/// Rows that share a large category's value show cheaply which other variables follow it. Each such
/// pair is then scored in both directions by its held-out gain over the child's present parents,
/// and the best arcs are taken while the graph stays acyclic and within the cell budget. What the
/// graph says of a target changes only by arcs that the target's own tuning could not try.
std::vector<VariableId> link_large_categories(Dag& dag, const Prepared& prepared,
                                              const StructureOptions& structure,
                                              const ParameterOptions& parameters, Context& context);

}  // namespace bayes
