#pragma once

#include <optional>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "graph/dag.hpp"
#include "graph/pdag.hpp"
#include "score/family_scorer.hpp"
#include "score/independence.hpp"
#include "structure/structure_options.hpp"

// Learns a graph. `learn_structure` makes the scorer or tester (score/) that the chosen algorithm
// needs (structure_options.hpp), and runs the algorithm within the user's constraints
// (constraints.hpp, written as in arc_text.hpp). The algorithms differ in what they search:
//
//     DAGs          hill climbing, tabu, annealing and genetic search (search.hpp), by changes of
//                   one arc (arc_moves.hpp, climber.hpp, gain_tables.hpp)
//     orderings     order_search.cpp (order_trials.hpp, ordering.hpp, family_lattice.hpp,
//                   likely_parents.hpp), and exact_search.hpp (useful_parents.hpp)
//     CPDAGs        ges.hpp (class_moves.hpp, moving_class.hpp)
//     independence  pc.hpp (skeleton.hpp, orientation.hpp), and mmhc.hpp, which then climbs
//     trees         trees.hpp
//
// The default is the search over orderings, after which arcs are dropped if exact inference would
// cost too much (cell_budget.cpp).

namespace bayes {

struct BasisFeatures;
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

/// A search by score on `moments`. They are those of `features`, or if that is null of the rows,
/// which are then all numbers. The rows may have NULLs.
LearnedStructure learn_structure(const Dataset& data, const BasisFeatures* features,
                                 Covariance moments, const StructureOptions& options,
                                 Context& context, const Dag* start = nullptr);

/// The same with a scorer in place of `options.score`. Throws `unsupported` for an algorithm that
/// needs more than scores.
LearnedStructure learn_structure(FamilyScorer& scorer, const StructureOptions& options,
                                 Context& context, const Dag* start = nullptr);

/// Whether the search stays among the neighbours that tests leave, or among its `candidates`. That
/// is `auto` under the basis score. Where a curve is not additive, that score would buy arcs from
/// any variable that stands in for what it lacks.
bool screens_by_tests(const StructureOptions& options);

/// Each variable's possible parents and children, for that search and for MMHC.
std::vector<std::vector<VariableId>> screened_neighbors(const IndependenceTester& tester,
                                                        StructureOptions options, Context& context);

}  // namespace bayes
