#include "inference/exact/component_solver.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"

// Cutset conditioning (Pearl, 1986) trades time for memory. Fixing the variables of a cutset takes
// them out of every table. The smaller plan is run for each case c, a combination of their states,
// and gives that case's total Z(c):
//
//     Z = sum over c of Z(c)        P(x) = sum over c of  P(x | c) Z(c) / Z
//
// Z takes a pass of its own over the cases, so that each can then be added with its final share.
// The method `loop_cutset` fixes variables until no loop is left. The others condition only when a
// plan does not fit in memory, on one variable after another until it does.

namespace bayes {
namespace {

/// Fresh pages cost more than the arithmetic in them, so an arena up to this size is kept.
constexpr std::size_t most_kept_arena_bytes = std::size_t{64} << 20;
/// Each step is contracted once towards the root, and once back for each of its two inputs.
constexpr double passes_for_marginals = 3;
/// The offsets of a plan with no more cells are too few to be worth a reservation.
constexpr double most_unreserved_plan_cells = 1e5;
/// A plan that was given up has infinite operations, which a message cannot show.
constexpr double most_shown_operations = 1e18;

constexpr const char* approximate_methods_hint =
    "Observe more variables, or ask for an approximate method: loopy, likelihood_weighting, "
    "importance or gibbs.";

double leaf_bytes(const Plan& plan) {
  double cells = 0;
  for (int leaf = 1; leaf <= plan.leaves(); ++leaf) cells += plan.tables[leaf].cells;
  return cells * sizeof(std::uint32_t);
}

bool may_be_cut(const ComponentPlan& plan, const PlanRequest& request, int position) {
  if (position >= std::ssize(plan.plan.reductions)) return false;
  return request.goal != Goal::likeliest || plan.plan.reductions[position] == Reduction::max;
}

/// Which variables are on loops. Factors are nodes too, after the variables.
class LoopGraph {
 public:
  explicit LoopGraph(Hypergraph graph)
      : graph_(std::move(graph)),
        variables_(static_cast<int>(graph_.sizes.size())),
        holders_(invert(graph_.scopes, variables_)) {
    for (int node = 0; node < variables_ + graph_.scopes.size(); ++node) {
      degrees_.push_back(static_cast<int>(neighbors(node).size()));
    }
    for (int node = 0; node < std::ssize(degrees_); ++node) {
      if (degrees_[node] == 1) remove(node);
    }
  }

  /// 0 for a variable that is on no loop, nor between loops.
  int degree(int variable) const { return degrees_[variable]; }

  void remove(int first) {
    std::vector<int> pending{first};
    degrees_[first] = 0;
    while (!pending.empty()) {
      const int node = pending.back();
      pending.pop_back();
      for (int other : neighbors(node)) {
        if (node < variables_) other += variables_;
        if (degrees_[other] == 0 || --degrees_[other] > 1) continue;
        degrees_[other] = 0;
        pending.push_back(other);
      }
    }
  }

 private:
  std::span<const int> neighbors(int node) const {
    return node < variables_ ? holders_[node] : graph_.scopes[node - variables_];
  }

  Hypergraph graph_;
  int variables_;
  Lists<int> holders_;
  std::vector<int> degrees_;
};

}  // namespace

void throw_too_much_work(double operations, double limit) {
  const double shown = std::min(operations, most_shown_operations);
  throw Error(
      ErrorKind::limit_exceeded,
      fmt::format("exact inference would take at least {:.2g} operations, and the limit is {:.2g}",
                  shown, limit),
      approximate_methods_hint);
}

void ComponentSolver::begin(const ExactOptions& options) {
  options_ = options;
  spent_ = 0;
}

void ComponentSolver::end() {
  if (runner.executor().bytes_held() > most_kept_arena_bytes) runner.executor().release();
}

void ComponentSolver::spend(double operations) {
  spent_ += operations;
  if (spent_ > options_.max_operations) throw_too_much_work(spent_, options_.max_operations);
}

ReturnPass ComponentSolver::pass_for(Goal goal) const {
  if (goal != Goal::marginals) return ReturnPass::none;
  const bool hugin = options_.method == ExactMethod::hugin && planner.plan().sparse_leaves.empty();
  return hugin ? ReturnPass::hugin : ReturnPass::shafer_shenoy;
}

double ComponentSolver::operations_for(Goal goal) const {
  const double passes =
      (goal == Goal::marginals ? passes_for_marginals : 1) + (cutset_.empty() ? 0 : 1);
  return planner.plan().operations * passes * cases_;
}

bool ComponentSolver::fits_memory(Goal goal, Context& context) {
  const Plan& plan = planner.plan();
  const double arena = Executor::bytes_needed(plan, pass_for(goal));
  const auto held = static_cast<double>(runner.executor().bytes_held());
  if (arena <= held) return true;
  const double more = arena + leaf_bytes(plan) - held;
  // Other caches are dropped only for a plan that can then run.
  return plan.cells < max_plan_table_cells &&
         arena < static_cast<double>(context.memory().limit()) &&
         more <= static_cast<double>(context.memory().available(more));
}

bool ComponentSolver::choose_order(Goal goal, Context& context) {
  cutset_.clear();
  cases_ = 1;
  if (options_.method == ExactMethod::loop_cutset) return true;
  if (options_.order) {
    planner.order_by(*options_.order, context);
  } else {
    planner.improve(goal == Goal::marginals ? passes_for_marginals : 1, context);
  }
  return spent_ + operations_for(goal) <= options_.max_operations && fits_memory(goal, context);
}

void ComponentSolver::condition_on(int position) {
  const std::span<const State> states = planner.current().states[position];
  cutset_.push_back({planner.current().variables[position], {states.begin(), states.end()}});
  domains.assume(cutset_.back().variable, states.front());
  cases_ *= static_cast<double>(states.size());
  if (cases_ > options_.max_operations) throw_too_much_work(cases_, options_.max_operations);
}

/// A greedy loop cutset, after Suermondt and Cooper (1990): the next variable is the one with the
/// highest (degree - 1) / log(states). What remains is a polytree, on which the plan's messages are
/// Pearl's.
void ComponentSolver::cut_loops(const PlanRequest& request, Context& context) {
  const ComponentPlan& plan = planner.current();
  LoopGraph graph(planner.hypergraph());
  while (true) {
    int best = Plan::none;
    double most = 0;
    for (int position = 0; position < std::ssize(plan.variables); ++position) {
      const double gain = (graph.degree(position) - 1) / std::log(plan.plan.sizes[position]);
      if (gain <= most || !may_be_cut(plan, request, position)) continue;
      most = gain;
      best = position;
    }
    if (best == Plan::none) break;
    condition_on(best);
    graph.remove(best);
    context.poll();
  }
  planner.revise(context);
  planner.order_by(Heuristic::min_fill, context);
}

/// Conditions on the variables that the most cells depend on.
void ComponentSolver::cut_to_fit(const PlanRequest& request, Context& context) {
  const ComponentPlan& current = planner.current();
  const Plan& plan = current.plan;
  while (spent_ + operations_for(request.goal) <= options_.max_operations &&
         !fits_memory(request.goal, context)) {
    std::vector<double> loads(plan.sizes.size(), 0);
    for (int table = 1; table <= plan.root(); ++table) {
      for (const int position : plan.scopes[table]) {
        if (may_be_cut(current, request, position)) loads[position] += plan.tables[table].cells;
      }
    }
    const auto heaviest = std::ranges::max_element(loads);
    if (heaviest == loads.end() || *heaviest == 0) return;
    condition_on(static_cast<int>(heaviest - loads.begin()));
    planner.revise(context);
    if (!options_.order) planner.improve(1, context);
  }
}

Task ComponentSolver::commit(const PlanRequest& request, Context& context, bool may_condition) {
  cutset_.clear();
  cases_ = 1;
  if (options_.method == ExactMethod::loop_cutset) cut_loops(request, context);
  if (may_condition) cut_to_fit(request, context);
  spend(operations_for(request.goal));
  if (!fits_memory(request.goal, context)) {
    throw Error(
        ErrorKind::limit_exceeded,
        fmt::format("exact inference needs {}, more than bn.memory_limit leaves",
                    format_bytes(Executor::bytes_needed(planner.plan(), pass_for(request.goal)))),
        approximate_methods_hint);
  }
  if (planner.plan().cells > most_unreserved_plan_cells) {
    const double bytes = leaf_bytes(planner.plan());
    if (memory_.bytes() == 0) memory_ = Reservation(context.memory());
    if (bytes > static_cast<double>(memory_.bytes())) memory_.resize(bytes, "exact inference");
  }
  planner.bind(true);
  for (const Condition& condition : cutset_) domains.assume(condition.variable, unobserved);
  return {&planner.current(), domains.states(), !cutset_.empty()};
}

Task ComponentSolver::prepare(const Component& component, const PlanRequest& request,
                              Context& context) {
  planner.sketch(component, request, context);
  choose_order(request.goal, context);
  return commit(request, context);
}

double ComponentSolver::log_total(const Task& task, Context& context) {
  if (!task.conditioned) return runner.run(*task.plan, task.states, ReturnPass::none, context);
  double total = log_zero;
  double done = 0;
  for_each_case(task, [&] {
    context.progress("conditioning", done++ / cases_);
    total = log_add(total, runner.run(*task.plan, task.states, ReturnPass::none, context));
  });
  return total;
}

void ComponentSolver::first_case() {
  for (Condition& condition : cutset_) {
    condition.place = 0;
    domains.assume(condition.variable, condition.states.front());
  }
}

bool ComponentSolver::next_case() {
  for (Condition& condition : cutset_) {
    condition.place = (condition.place + 1) % condition.states.size();
    domains.assume(condition.variable, condition.states[condition.place]);
    if (condition.place != 0) return true;
  }
  for (const Condition& condition : cutset_) domains.assume(condition.variable, unobserved);
  return false;
}

}  // namespace bayes
