#include <algorithm>
#include <deque>

#include "structure/climber.hpp"
#include "structure/search.hpp"

namespace bayes {

Dag hill_climb(const SearchProblem& problem, const ClimbOptions& options, Context& context) {
  Climber climber(problem, context);
  climber.climb();
  Dag best = climber.dag();
  double best_score = climber.score();
  Random random(problem.seed);
  for (int restart = 0; restart < options.restarts; ++restart) {
    context.progress("restarting", static_cast<double>(restart) / options.restarts);
    Dag start = best;
    mutate(problem, options.perturbation.value_or(best.size() / 3 + 1), start, random, context);
    climber.jump_to(start);
    climber.climb();
    // An equal score is taken too: another graph of the class has other neighbours.
    if (climber.score() >= best_score - problem.scorer.tolerance()) {
      best = climber.dag();
      best_score = std::max(best_score, climber.score());
    }
  }
  return best;
}

Dag tabu_search(const SearchProblem& problem, const TabuOptions& options, Context& context) {
  Climber climber(problem, context);
  climber.climb();
  Dag best = climber.dag();
  // How far the climber is below the best graph.
  double deficit = 0;
  const double tolerance = problem.scorer.tolerance();

  std::deque<Arc> recent;
  const auto pair_of = [](const Arc& arc) { return std::min(arc, Arc{arc.child, arc.parent}); };
  const Climber::MoveFilter admits = [&](const ScoredMove& scored) {
    return scored.gain > deficit + tolerance ||
           std::find(recent.begin(), recent.end(), pair_of(scored.move.arc)) == recent.end();
  };

  Random random(problem.seed);
  const int patience = options.patience.value_or(std::max(100, 5 * best.size()));
  for (int idle = 0; idle < patience; ++idle) {
    context.progress("tabu search", static_cast<double>(idle) / patience);
    const auto scored = climber.best_move(admits, random.below(best.size()));
    if (!scored) break;
    climber.apply(scored->move);
    recent.push_back(pair_of(scored->move.arc));
    if (std::ssize(recent) > options.length) recent.pop_front();
    deficit -= scored->gain;
    if (deficit < -tolerance) {
      best = climber.dag();
      deficit = 0;
      idle = -1;
    }
  }
  return best;
}

}  // namespace bayes
