#pragma once

#include <optional>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "graph/pdag.hpp"
#include "score/family_scorer.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

struct Covariance;

struct LearnedStructure {
  /// Parents are in ascending order.
  Dag dag;
  /// The algorithm's own equivalence class, where it yields one.
  std::optional<Pdag> pattern{};
};

/// Runs any algorithm; those that use a score need rows without NULLs. The searches that move from
/// graph to graph begin at `start`, as far as the constraints admit it; the other algorithms ignore
/// it.
LearnedStructure learn_structure(const Dataset& data, const StructureOptions& options,
                                 Context& context, const Dag* start = nullptr);

/// A search by score on continuous rows, with `moments` in place of the rows' own. They may then
/// have NULLs.
LearnedStructure learn_structure(const Dataset& data, Covariance moments,
                                 const StructureOptions& options, Context& context,
                                 const Dag* start = nullptr);

/// The same with a scorer in place of `options.score`. Throws `unsupported` for an algorithm that
/// needs more than scores.
LearnedStructure learn_structure(FamilyScorer& scorer, const StructureOptions& options,
                                 Context& context, const Dag* start = nullptr);

}  // namespace bayes
