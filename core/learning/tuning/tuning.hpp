#pragma once

#include "learning/prepare/prepare.hpp"
#include "structure/structure_options.hpp"

// Default learning. It judges a choice of arcs, bins or NULL states by leave-one-out log-likelihood
// under the `auto` prior, so that candidates are smoothed as the final tables will be. held_out.hpp
// computes that for one family. tuning_data.hpp holds the rows, or a sample of them, and offers
// other bins for each variable.
//
// With a target, target_tuning.hpp first chooses the families that hold it, for the likelihood of
// the target given all else. target_blanket.hpp judges each change to them, and class_beliefs.hpp
// does the arithmetic for each row. Those families are then fixed. joint_tuning.hpp chooses all
// other arcs and bins, for the likelihood of whole rows. Afterwards `learn` has
// large_categories.hpp add the arcs whose full tables were too large to try.
//
// Scores are sums over weights, while prices are in nats of independent evidence. A price is
// therefore multiplied by the design effect, or the score is divided by it.

namespace bayes {

/// Default learning: chooses arcs, bins and NULL states by how well they predict held-out rows: the
/// target if there is one, else every column. `prepared` gets the new variables and their rows.
Dag tune(const RawTable& table, Prepared& prepared, const PrepareOptions& columns,
         const StructureOptions& structure, const ParameterOptions& parameters, Context& context);

/// For a search that is not tuned: moves the cuts that the user has not fixed to where the target
/// changes.
void supervise_bins(const RawTable& table, Prepared& prepared, const PrepareOptions& columns,
                    Context& context);

}  // namespace bayes
