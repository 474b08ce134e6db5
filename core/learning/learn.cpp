#include "learning/learn.hpp"

#include <fmt/core.h>

#include "graph/triangulation.hpp"
#include "learning/structural_em.hpp"
#include "parameters/fit.hpp"

namespace bayes {
namespace {

void warn_if_too_dense(const Dag& dag, const CellBudget& budget, Context& context) {
  const double cells = budget.cells_of(dag);
  if (cells <= budget.max_cells) return;
  context.warning(
      fmt::format("exact inference on this graph needs {:.3g} cells, more than max_cells ({:.3g})",
                  cells, budget.max_cells),
      "Queries with little evidence may be slow or refused. Set max_parents, or use the "
      "algorithm \"auto\".");
}

Settings describe_search(const StructureOptions& structure) {
  Settings settings{{"algorithm", std::string(name_of(structure.algorithm, algorithms))},
                    {"seed", static_cast<double>(static_cast<std::int64_t>(structure.seed))}};
  if (uses_score(structure.algorithm)) {
    settings["score"] = std::string(name_of(structure.score.kind, scores));
  }
  return settings;
}

}  // namespace

Model learn(const RawTable& table, const LearnOptions& options, Context& context) {
  const Prepared prepared = prepare(table, options.columns, context);
  if (options.announce) announce(prepared, context);
  StructureOptions structure = options.structure(prepared.variables, prepared.names);
  structure.target = prepared.target;
  structure.budget.cells_of = [&context, states = prepared.data.state_counts()](const Dag& dag) {
    return junction_tree_cells(dag, states, context);
  };
  const Dag dag = learn_structure_with_nulls(prepared.variables, prepared.data, structure,
                                             options.parameters, context)
                      .dag;
  if (options.announce) warn_if_too_dense(dag, structure.budget, context);
  FittedNetwork fitted =
      fit_parameters(prepared.variables, dag, prepared.data, options.parameters, context);

  const bool is_classifier =
      structure.algorithm == Algorithm::naive_bayes || structure.algorithm == Algorithm::tan;
  Provenance provenance{.training_rows = prepared.data.total_weight(),
                        .origin = is_classifier ? GraphOrigin::predictive : GraphOrigin::learned,
                        .fixed_arcs = structure.constraints.fixed_arcs(dag),
                        .settings = describe_search(structure)};
  provenance.settings.merge(fitted.report);
  return in_column_order({std::move(fitted.network), std::move(provenance)}, prepared);
}

}  // namespace bayes
