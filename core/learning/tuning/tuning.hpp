#pragma once

#include "learning/prepare/prepare.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// Default learning: chooses arcs, bins and NULL states by how well they predict held-out rows: the
/// target if there is one, else every column. `prepared` gets the new variables and their rows.
Dag tune(const RawTable& table, Prepared& prepared, const PrepareOptions& columns,
         const StructureOptions& structure, const ParameterOptions& parameters, Context& context);

/// Only moves the cuts that are ours to choose to where the target changes.
void supervise_bins(const RawTable& table, Prepared& prepared, const PrepareOptions& columns,
                    Context& context);

}  // namespace bayes
