#include "inference/exact/explanations.hpp"

#include <algorithm>
#include <cfenv>
#include <deque>
#include <map>

// The k best explanations: the combinations m of the selected variables with the greatest weight
//
//     w(m) = sum over the other variables of  product of the factors.
//
// Where the plan that sums before it maximises is affordable, tracing back through its tables gives
// the best m. The rest follow by Lawler's (1972) partition, as in Nilsson (1998). Let g be the
// product of a step's inputs, at the states already traced. Taking state s there instead of the
// best, and the best from then on, gives the weight
//
//     w(m) g(s) / g(best),
//
// so each further explanation costs one more trace, and no new elimination.
//
// Otherwise the selected variables are searched depth first, by branch and bound (Park and
// Darwiche, 2003). A plan in an unconstrained order bounds the weight of every completion from
// above, and is exact once all are set. Setting one repeats only the steps between its toggle and
// the root.

namespace bayes {
namespace {

/// What a kept combination takes, with its copies in the lists of `rank_by_partition`.
constexpr double bytes_per_combination = 256;
constexpr double bytes_per_ranked_state = 12;
/// A search reruns its plan many times, so the order is chosen as for this many runs.
constexpr double relaxation_uses = 100;

/// Heaviest first.
template <class Item>
using ByWeight = std::multimap<double, Item, std::greater<>>;

/// The best combinations found so far.
class Podium {
 public:
  Podium(const Component& component, std::span<const std::uint8_t> selected, std::size_t count,
         Context& context)
      : count_(count), memory_(context.memory()) {
    std::ranges::copy_if(component.variables, std::back_inserter(variables_),
                         [&](int variable) { return selected[variable] != 0; });
  }

  std::size_t count() const { return count_; }
  /// What a combination must exceed to be of interest.
  double threshold() const { return best_.size() < count_ ? log_zero : best_.rbegin()->first; }
  void clear() { best_.clear(); }

  void offer(double log_weight, std::span<const State> assignment) {
    memory_.resize(
        (bytes_per_combination + bytes_per_ranked_state * variables_.size()) * (best_.size() + 1),
        "the most probable states");
    std::vector<State> states;
    for (const int variable : variables_) states.push_back(assignment[variable]);
    best_.emplace(log_weight, std::move(states));
    if (best_.size() > count_) best_.erase(std::prev(best_.end()));
  }

  std::vector<RankedStates> take() {
    std::vector<RankedStates> ranked;
    for (auto& [log_weight, states] : best_) ranked.push_back({std::move(states), log_weight});
    return ranked;
  }

 private:
  std::size_t count_;
  std::vector<int> variables_;
  ByWeight<std::vector<State>> best_;
  Reservation memory_;
};

/// Lawler's partition: each further combination agrees with an earlier one up to some variable,
/// differs there, and is best from then on. The plan's tables give the weight of each exactly.
void rank_by_partition(const ComponentPlan& plan, Executor& executor, double log_best,
                       std::vector<State> assignment, Podium& podium, Context& context) {
  std::vector<const Plan::Step*> steps;
  for (auto step = plan.plan.steps.rbegin(); step != plan.plan.steps.rend(); ++step) {
    if (step->variable != Plan::none && step->reduction == Reduction::max) steps.push_back(&*step);
  }
  struct Deviation {
    std::size_t from;
    /// The steps that it settles, the last of them to `choice`.
    std::size_t settled;
    int choice;
  };
  const bool linear = executor.scale() == Scale::linear;
  std::vector<std::vector<int>> found{std::vector<int>(plan.variables.size())};
  ByWeight<Deviation> deviations{{log_best, {0, 0, 0}}};
  while (!deviations.empty() && deviations.begin()->first > podium.threshold()) {
    const auto [log_weight, deviation] = *deviations.begin();
    deviations.erase(deviations.begin());
    std::vector<int> choices = found[deviation.from];
    if (deviation.settled > 0) choices[steps[deviation.settled - 1]->variable] = deviation.choice;
    for (std::size_t depth = deviation.settled; depth < steps.size(); ++depth) {
      const std::span<const double> weights = executor.choices(*steps[depth], choices);
      const int best = static_cast<int>(std::ranges::max_element(weights) - weights.begin());
      choices[steps[depth]->variable] = best;
      for (int other = 0; other < std::ssize(weights) && podium.count() > 1; ++other) {
        if (other == best) continue;
        const double loss =
            linear ? std::log(weights[other] / weights[best]) : weights[other] - weights[best];
        deviations.emplace(log_weight + loss, Deviation{found.size(), depth + 1, other});
        if (deviations.size() > podium.count()) deviations.erase(std::prev(deviations.end()));
      }
      context.poll();
    }
    for (const Plan::Step* step : steps) {
      assignment[plan.variables[step->variable]] =
          plan.states[step->variable][choices[step->variable]];
    }
    podium.offer(log_weight, assignment);
    found.push_back(std::move(choices));
  }
}

/// An upper bound on the weight of any combination that agrees with the variables set so far.
class Relaxation {
 public:
  Relaxation(const FactorGraph& graph, ComponentSolver& solver, const Component& component,
             std::span<const std::uint8_t> selected, Context& context)
      : solver_(&solver), runner_(graph, solver.domains), positions_(graph.variables()) {
    const PlanRequest request{Goal::bound, selected};
    solver.planner.sketch(component, request, context);
    solver.planner.improve(relaxation_uses, context);
    plan_ = *solver.commit(request, context, false).plan;
    for (int position = 0; position < std::ssize(plan_.variables); ++position) {
      positions_[plan_.variables[position]] = position;
    }
  }

  const ComponentPlan& plan() const { return plan_; }
  void start(Scale scale, Context& context) {
    runner_.run(plan_, solver_->domains.states(), ReturnPass::none, context, scale);
  }

  /// Allows one of a variable's states by its place, or all with `Plan::none`.
  double set(int variable, int place, Context& context) {
    Executor& executor = runner_.executor();
    const bool linear = executor.scale() == Scale::linear;
    const int toggle = positions_[variable] + 1;
    const std::span<double> cells = executor.values(toggle);
    std::ranges::fill(cells, linear ? 1 : 0);
    for (int other = 0; other < std::ssize(cells) && place != Plan::none; ++other) {
      if (other != place) cells[other] = linear ? 0 : log_zero;
    }
    solver_->spend(executor.recollect(toggle, context));
    return executor.log_total() + runner_.log_divisor();
  }

 private:
  ComponentSolver* solver_;
  ComponentPlan plan_;
  PlanRunner runner_;
  std::vector<int> positions_;
};

/// Park and Darwiche's depth-first search. The first relaxation is exact once all are set.
void branch_and_bound(std::deque<Relaxation>& relaxations, std::vector<State> assignment,
                      Podium& podium, Context& context) {
  const ComponentPlan& plan = relaxations.front().plan();
  std::vector<int> positions;
  for (int position = static_cast<int>(plan.variables.size()); position-- > 0;) {
    if (plan.plan.reductions[position] == Reduction::max) positions.push_back(position);
  }
  const auto set = [&](std::size_t depth, int place) {
    double bound = -log_zero;
    for (Relaxation& relaxation : relaxations) {
      bound = std::min(bound, relaxation.set(plan.variables[positions[depth]], place, context));
    }
    return bound;
  };
  std::vector<ByWeight<int>> untried;
  const auto descend = [&] {
    const std::size_t depth = untried.size();
    untried.emplace_back();
    for (int place = 0; place < plan.plan.sizes[positions[depth]]; ++place) {
      untried.back().emplace(set(depth, place), place);
    }
  };
  descend();
  while (!untried.empty()) {
    const std::size_t depth = untried.size() - 1;
    ByWeight<int>& places = untried.back();
    if (places.empty() || places.begin()->first <= podium.threshold()) {
      set(depth, Plan::none);
      untried.pop_back();
      continue;
    }
    const auto [bound, place] = *places.begin();
    places.erase(places.begin());
    assignment[plan.variables[positions[depth]]] = plan.states[positions[depth]][place];
    if (depth + 1 == positions.size()) {
      podium.offer(bound, assignment);
    } else {
      set(depth, place);
      descend();
    }
  }
}

/// The component without the factors of free auxiliary variables, for a second bound. Those factors
/// sum to at most 1, so dropping them is valid, while maximising inside their sum can exceed 1 by
/// far.
Component without_auxiliaries(const FactorGraph& graph, const Domains& domains,
                              Component component) {
  const auto is_free = [&](int variable) {
    return graph.is_auxiliary(variable) && !domains.is_fixed(variable);
  };
  std::erase_if(component.variables, is_free);
  std::erase_if(component.factors, [&](int factor) {
    return std::ranges::any_of(graph.members(factor), is_free, &FactorGraph::Member::variable);
  });
  return component;
}

void rank_by_search(const FactorGraph& graph, ComponentSolver& solver, const Component& component,
                    std::span<const std::uint8_t> selected, Podium& podium, Context& context) {
  std::deque<Relaxation> relaxations;
  relaxations.emplace_back(graph, solver, component, selected, context);
  const Component plain = without_auxiliaries(graph, solver.domains, component);
  if (plain.variables.size() < component.variables.size()) {
    relaxations.emplace_back(graph, solver, plain, selected, context);
  }
  const std::span<const State> fixed = solver.domains.states();
  for (const Scale scale : {Scale::linear, Scale::logarithmic}) {
    podium.clear();
    std::feclearexcept(FE_UNDERFLOW);
    for (Relaxation& relaxation : relaxations) relaxation.start(scale, context);
    branch_and_bound(relaxations, {fixed.begin(), fixed.end()}, podium, context);
    if (std::fetestexcept(FE_UNDERFLOW) == 0) break;
  }
}

}  // namespace

std::vector<RankedStates> rank_combinations(const FactorGraph& graph, ComponentSolver& solver,
                                            const Component& component,
                                            std::span<const std::uint8_t> selected,
                                            std::size_t count, Context& context) {
  Podium podium(component, selected, count, context);
  const PlanRequest request{Goal::likeliest, selected};
  solver.planner.sketch(component, request, context);
  const bool fits = solver.choose_order(request.goal, context);
  const Plan& plan = solver.planner.plan();
  const auto sums = std::ranges::count(plan.reductions, Reduction::sum);
  const bool mixed = sums > 0 && sums < std::ssize(plan.reductions);
  // The search takes a pass for each state of a variable, and those of sparse tables have too many.
  const bool prefers_conditioning =
      !plan.sparse_leaves.empty() && plan.operations <= solver.options().max_operations;
  if (!fits && mixed && !prefers_conditioning) {
    rank_by_search(graph, solver, component, selected, podium, context);
    return podium.take();
  }
  const Task task = solver.commit(request, context);
  solver.for_each_case(task, [&] {
    context.poll();
    std::feclearexcept(FE_UNDERFLOW);
    double best = solver.runner.run(*task.plan, task.states, ReturnPass::none, context);
    if (count > 1 && std::fetestexcept(FE_UNDERFLOW) != 0) {  // Runners-up may have vanished.
      best =
          solver.runner.run(*task.plan, task.states, ReturnPass::none, context, Scale::logarithmic);
    }
    rank_by_partition(*task.plan, solver.runner.executor(), best,
                      {task.states.begin(), task.states.end()}, podium, context);
  });
  return podium.take();
}

}  // namespace bayes
