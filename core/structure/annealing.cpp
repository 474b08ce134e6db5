#include <algorithm>
#include <cmath>

#include "structure/arc_moves.hpp"
#include "structure/likely_parents.hpp"
#include "structure/search.hpp"

namespace bayes {
namespace {

constexpr double last_temperature = 0.5;

/// The change in a family's score when `other` joins or leaves its parents.
double gain_of_toggle(FamilyScorer& scorer, const Dag& dag, VariableId other, VariableId child) {
  const ParentSet parents = sorted_parents(dag, child);
  const ParentSet changed =
      has_parent(parents, other) ? without_parent(parents, other) : with_parent(parents, other);
  return scorer.score(child, changed) - scorer.score(child, parents);
}

double gain_of_move(FamilyScorer& scorer, const Dag& dag, const Move& move) {
  const auto [parent, child] = move.arc;
  const double gain = gain_of_toggle(scorer, dag, parent, child);
  return move.kind == Move::Kind::reverse ? gain + gain_of_toggle(scorer, dag, child, parent)
                                          : gain;
}

/// Warm enough to undo a typical arc now and then.
double first_temperature(FamilyScorer& scorer, const Dag& dag) {
  std::vector<double> losses{0};
  for (const Arc& arc : dag.arcs()) {
    losses.push_back(-gain_of_toggle(scorer, dag, arc.parent, arc.child));
  }
  const auto median = losses.begin() + std::ssize(losses) / 2;
  std::nth_element(losses.begin(), median, losses.end());
  return std::max(*median / 4, 4 * last_temperature);
}

}  // namespace

Dag anneal(const SearchProblem& problem, const AnnealingOptions& options, Context& context) {
  // A first climb sets the scale of temperatures, and shows which arcs are worth proposing.
  Dag dag = hill_climb(problem, {}, context);
  const CandidateLists candidates =
      likely_parents({problem.scorer, problem.constraints, dag}, 8, context);
  const SearchProblem focused{problem.scorer, problem.constraints, dag, problem.seed, &candidates};

  const std::int64_t steps = options.steps.value_or(std::int64_t{5000} * dag.size());
  double temperature = options.temperature.value_or(first_temperature(problem.scorer, dag));
  const double cooling =
      std::pow(std::min(last_temperature / temperature, 1.0), 1 / static_cast<double>(steps));
  Dag best = dag;
  double deficit = 0;
  Random random(problem.seed);
  for (std::int64_t step = 0; step < steps; ++step) {
    temperature *= cooling;
    context.progress("annealing", static_cast<double>(step) / static_cast<double>(steps));
    const std::optional<Move> move = propose_move(focused, dag, random);
    if (!move) continue;
    const double gain = gain_of_move(problem.scorer, dag, *move);
    if (!(gain >= temperature * std::log(random.uniform())) || closes_cycle(dag, *move)) continue;
    apply_move(*move, dag);
    deficit -= gain;
    if (deficit < -problem.scorer.tolerance()) {
      best = dag;
      deficit = 0;
    }
  }
  return hill_climb({problem.scorer, problem.constraints, best}, {}, context);
}

}  // namespace bayes
