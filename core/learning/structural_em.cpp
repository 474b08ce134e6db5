#include "learning/structural_em.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/random.hpp"
#include "parameters/fit.hpp"
#include "parameters/inferred_completion.hpp"
#include "parameters/simple_completion.hpp"
#include "score/parent_set.hpp"

namespace bayes {
static double knob(const char* n, double f) {
  const char* t = std::getenv(n);
  return t ? std::atof(t) : f;
}
namespace {

/// A small table is completed several times over, up to about this many rows.
constexpr double rows_worth_drawing = 10'000;
constexpr double most_completions = 8;

/// A tree over the observed pairs. A hidden variable, of which those say nothing, is a parent of
/// all that the constraints allow, unless they give it children already.
Dag first_graph(std::span<const Variable> variables, const Dataset& data,
                const StructureOptions& structure, Context& context) {
  Dag dag(data.size());
  for (VariableId hidden = 0; hidden < data.size(); ++hidden) {
    const auto is_its_arc = [&](const Arc& arc) { return arc.parent == hidden; };
    if (variables[hidden].kind != VariableKind::hidden ||
        std::ranges::any_of(structure.constraints.list().required, is_its_arc)) {
      continue;
    }
    for (VariableId child = 0; child < data.size(); ++child) {
      if (variables[child].kind != VariableKind::hidden) dag.add_arc(hidden, child);
    }
  }
  if (dag.arcs().empty()) {
    dag = learn_structure(data, {.algorithm = Algorithm::chow_liu}, context).dag;
  }
  return structure.constraints.conform(dag);
}

/// Rows completed under an arc echo it, so that it seems to gain from them as from observed ones.
/// This removes the arcs of `before` that do not pay for themselves once their gain in likelihood
/// is cut to the share of the rows that hold both ends.
void drop_echoes(LearnedStructure& learned, const Dag& before, const Dataset& rows,
                 const Dataset& completed, std::span<const Variable> variables,
                 const StructureOptions& structure, Context& context) {
  const Counter counter(completed, context);
  const auto scorer = make_discrete_scorer(counter, structure.score, context);
  const auto likelihood = make_discrete_scorer(counter, {.kind = Score::loglik}, context);
  for (const Arc& arc : learned.dag.arcs()) {
    const VariableId ends[] = {arc.parent, arc.child};
    const auto is_hidden = [&](VariableId id) {
      return variables[id].kind == VariableKind::hidden;
    };
    if (!before.adjacent(arc.parent, arc.child) || std::ranges::any_of(ends, is_hidden) ||
        structure.constraints.is_required(arc.parent, arc.child)) {
      continue;
    }
    const std::vector<double> pairs = count_table(rows, ends, context);
    const double unseen =
        1 - std::accumulate(pairs.begin(), pairs.end(), 0.0) / counter.total_weight();
    const auto parents = sorted_parents(learned.dag, arc.child);
    const auto gain = [&](FamilyScorer& by) {
      return by.score(arc.child, parents) -
             by.score(arc.child, without_parent(parents, arc.parent));
    };
    if (unseen > 1e-9 && gain(*scorer) < unseen * gain(*likelihood)) {
      learned.dag.remove_arc(arc.parent, arc.child);
      learned.pattern.reset();
    }
  }
}

/// Each round recovers the observed share of what is still unknown, so more NULLs need more rounds.
int rounds_for(const Dataset& data, Context& context) {
  double observed = 0;
  for (VariableId id = 0; id < data.size(); ++id)
    observed += complete_weight(data, {&id, 1}, context);
  const double null_share = 1 - observed / (data.total_weight() * data.size());
  return static_cast<int>(knob("ROUNDS", 2 + std::ceil(15 * null_share)));
}

}  // namespace

LearnedStructure learn_structure_with_nulls(std::span<const Variable> variables,
                                            const Dataset& data, const StructureOptions& structure,
                                            const ParameterOptions& parameters, Context& context) {
  const Missing missing = parameters.missing;
  if (!data.has_nulls()) return learn_structure(data, structure, context);
  if (missing == Missing::drop_rows) {
    return learn_structure(drop_incomplete_rows(data, context), structure, context);
  }
  if (missing == Missing::mode) {
    return learn_structure(fill_with_modes(data, variables, context), structure, context);
  }
  if (!uses_score(structure.algorithm)) return learn_structure(data, structure, context);

  const Dataset rows = merge_equal_rows(data, context);
  const bool is_hard = missing == Missing::hard_em;
  const bool averages = missing == Missing::em || missing == Missing::gradient;
  const double completions =
      averages ? std::clamp(std::floor(knob("DRAWROWS", rows_worth_drawing) / rows.total_weight()),
                            1.0, most_completions)
               : 1;
  ParameterOptions fitting{.missing = missing,
                           .seed = parameters.seed,
                           .max_iterations = 20,
                           .tolerance = 1e-4,
                           .restarts = parameters.restarts,
                           .intervals = false};
  StructureOptions brief = structure;
  brief.order.effort *= knob("EFFORT", 0.1);

  LearnedStructure learned{first_graph(variables, rows, structure, context)};
  FittedNetwork fitted = fit_parameters(variables, learned.dag, rows, fitting, context);
  const int rounds = rounds_for(rows, context);
  for (int round = 1;; ++round) {
    const Dataset completed = is_hard ? fill_with_likeliest(fitted.network, rows, context)
                                      : fill_with_draws(fitted.network, rows, completions,
                                                        scramble(parameters.seed) + round, context);
    const Dag start = std::move(learned.dag);
    learned = learn_structure(completed, round < rounds ? brief : structure, context, &start);
    if (knob("ECHO", 1))
      drop_echoes(learned, start, rows, completed, variables, structure, context);
    if (round == rounds) return learned;
    fitted = fit_parameters(variables, learned.dag, completed, fitting, context);
  }
}

}  // namespace bayes
