#include <algorithm>
#include <cmath>

#include "structure/order_trials.hpp"
#include "structure/search.hpp"

// Searches over orderings of the variables (Teyssier and Koller, 2005). Within one ordering, each
// variable can take its best parents among the earlier ones without closing a cycle:
//
//     score(ordering) = sum over variables v of  max over earlier parents of  score(v, parents)
//
// That maximum is found greedily, among likely parents (likely_parents.hpp, family_lattice.hpp). A
// "trial" moves a few variables near one centre (ordering.hpp), and a "pass" makes one trial at
// each variable (order_trials.hpp). A "hot" pass also accepts losses, as in annealing, and a "cold"
// one does not. A "round" is a series of passes on one set of likely parents.

namespace bayes {
namespace {

/// Up to this many variables, each is a candidate parent of every other.
constexpr int most_unscreened_variables = 32;
constexpr int screened_candidates = 12;
constexpr int most_descent_passes = 20;

/// What one round may spend. Work is counted and never timed, so that results are repeatable.
struct RoundBudget {
  int hot_passes = 0;
  /// The round ends after this many cold passes, or after `idle_passes` in a row that gain nothing.
  int cold_passes = 0;
  int idle_passes = 0;
  double expansions = 0;
  double table_growth = 0;

  RoundBudget(double effort, int variables) {
    // A pass over few variables is too short to say much.
    const double scale = effort * std::clamp(32.0 / variables, 1.0, 2.0);
    hot_passes = static_cast<int>(4 * scale);
    cold_passes = static_cast<int>(std::ceil(16 * scale));
    idle_passes = static_cast<int>(std::ceil(3 * scale));
    expansions = 200 * std::max(effort, 1.0) * variables;
    table_growth = 3 * std::max(effort, 1.0);
  }

  double share_spent(const FamilyLattice& lattice) const {
    constexpr double most_bytes = 400 << 20;
    return std::max(static_cast<double>(lattice.expansions()) / expansions,
                    static_cast<double>(lattice.bytes()) / most_bytes);
  }
};

/// A tenth of what the average arc gains, up to a ceiling. That gain grows with the rows, while the
/// barriers between local optima, which are the penalties of extra arcs, hardly do.
double opening_temperature(const SearchProblem& problem, const Dag& dag) {
  const Dag bare = problem.constraints.required_graph(dag.size());
  const double gain = problem.scorer.score(dag) - problem.scorer.score(bare);
  return std::clamp(0.1 * gain / static_cast<double>(dag.arcs().size() + 1), 0.0, 100.0);
}

/// Descends, heats and cools, and perturbs until nothing more is gained.
Dag search_round(const SearchProblem& problem, const CandidateLists& candidates, const Dag& start,
                 const RoundBudget& budget, Random& random, Context& context) {
  OrderTrials trials(problem, candidates, start, budget.table_growth, context);
  const auto share_spent = [&](int passes) {
    const double spent = budget.share_spent(trials.lattice());
    const double passed = passes / (budget.hot_passes + budget.cold_passes + 1.0);
    context.progress("order search", std::clamp(spent, passed, 1.0));
    return spent;
  };
  for (int pass = 0; pass < most_descent_passes && share_spent(0) < 1; ++pass) {
    if (!trials.run({.perturbs = false}, random)) break;
  }
  const Dag descended = trials.dag();

  const double temperature = opening_temperature(problem, descended);
  for (int pass = 0; pass < budget.hot_passes && share_spent(pass) < 0.5; ++pass) {
    trials.run({.temperature = temperature * (budget.hot_passes - pass) / budget.hot_passes},
               random);
  }
  int idle = 0;
  for (int pass = 0; pass < budget.cold_passes && idle < budget.idle_passes; ++pass) {
    idle = trials.run({}, random) ? 0 : idle + 1;
    if (share_spent(budget.hot_passes + pass) >= 1) break;
  }
  const double gain = problem.scorer.score(trials.dag()) - problem.scorer.score(descended);
  return gain > problem.scorer.tolerance() ? trials.dag() : descended;
}

}  // namespace

Dag order_search(const SearchProblem& problem, const OrderOptions& options, Context& context) {
  const auto climb_from = [&](const Dag& dag, const CandidateLists* candidates) {
    return hill_climb({problem.scorer, problem.constraints, dag, 0, candidates}, {}, context);
  };
  const int size = problem.scorer.size();
  const bool screens = size > most_unscreened_variables;
  CandidateLists candidates =
      likely_parents(problem, screens ? screened_candidates : size, context);
  Dag dag = climb_from(problem.start, &candidates);

  // Each better graph shows better candidates, so the first round only descends. Another follows
  // while the variables screened out turn out to matter.
  Random random(problem.seed);
  const int rounds = 3 + static_cast<int>(std::log2(std::max(options.effort, 1.0)));
  for (int round = 0; round < rounds; ++round) {
    if (screens) add_likely_parents(problem, dag, screened_candidates, candidates, context);
    const RoundBudget budget(round == 0 ? 0 : options.effort, size);
    const Dag found = search_round(problem, candidates, dag, budget, random, context);
    dag = climb_from(found, problem.candidates);
    if (round + 2 >= rounds && dag.arcs() == found.arcs()) break;
  }
  return dag;
}

}  // namespace bayes
