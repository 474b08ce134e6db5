#include <algorithm>
#include <numeric>

#include "inference/exact/query.hpp"

namespace bayes {
namespace {

/// Planning a component takes as long as this many multiplications per variable.
constexpr double planning_cost_per_variable = 500;
/// In pricing a split, the planning of each sink is charged at half that rate.
constexpr double sink_planning_cost_per_variable = planning_cost_per_variable / 2;
/// A plan that costs less than planning it this many times is run without pricing a split.
constexpr double fewest_plannings_to_split = 4;

/// Finds marginals with one plan for each component, or one for each of its sinks: the targets with
/// neither evidence nor a free, relevant child below them. A sink is barren for the posterior of
/// any other, yet one junction tree must hold all their families at once. A tree for each sink and
/// its ancestors can be far smaller.
class PosteriorSolver {
 public:
  PosteriorSolver(ExactQuery& query, std::span<double*> outputs, Context& context)
      : query_(query), solver_(query.solver), outputs_(outputs), context_(context) {}

  /// One elimination for each target.
  bool eliminate_for(VariableId target) {
    query_.focus({&target, 1});
    component_.clear();
    query_.gather(target, component_);
    const std::size_t stride = 1;
    const double total =
        query_.add_joint(component_, {&target, 1}, {&stride, 1}, outputs_[target], context_);
    query_.mark_possible(component_);
    outputs_[target] = nullptr;
    return total != log_zero;
  }

  /// Answers the component of `target`, or leaves it for `solve_postponed`.
  bool propagate_around(VariableId target) {
    component_.clear();
    query_.gather(target, component_);
    if (component_.variables.empty()) return true;
    solver_.planner.sketch(component_, request, context_);
    if (solver_.options().method == ExactMethod::automatic && may_gain_by_splitting(component_)) {
      postponed_.push_back(component_);
      return true;
    }
    solver_.choose_order(request.goal, context_);
    return propagate(component_);
  }

  bool solve_postponed(std::span<const VariableId> targets) {
    for (const Component& whole : postponed_) {
      query_.focus(targets);
      std::vector<VariableId> order = sinks_of(whole);
      solver_.planner.sketch(whole, request, context_);
      const double whole_cost = solver_.planner.plan().operations;
      if (split_cost(order, whole_cost) >= whole_cost) {
        solver_.planner.sketch(whole, request, context_);
        if (solver_.choose_order(request.goal, context_)) {
          if (!propagate(whole)) return false;
          continue;
        }
      }
      // Fixed variables can hide a target from every sink.
      order.insert(order.end(), whole.variables.begin(), whole.variables.end());
      for (std::size_t index = 0; index < order.size(); ++index) {
        if (outputs_[order[index]] == nullptr) continue;
        context_.progress("inference",
                          static_cast<double>(index) / static_cast<double>(order.size()));
        sketch_sink(order[index]);
        solver_.choose_order(request.goal, context_);
        if (!propagate(component_)) return false;
      }
    }
    return true;
  }

 private:
  static constexpr PlanRequest request{Goal::marginals};

  std::vector<VariableId> sinks_of(const Component& component) const {
    const auto leads_on = [&](VariableId child) {
      return query_.is_relevant(child) && !solver_.domains.is_fixed(child);
    };
    std::vector<VariableId> sinks;
    for (const int variable : component.variables) {
      if (outputs_[variable] != nullptr && !query_.explains_evidence(variable) &&
          std::ranges::none_of(query_.graph.network().children(variable), leads_on)) {
        sinks.push_back(variable);
      }
    }
    return sinks;
  }

  bool may_gain_by_splitting(const Component& component) const {
    const double operations = solver_.planner.plan().operations;
    const double planning =
        planning_cost_per_variable * static_cast<double>(component.variables.size());
    if (operations < fewest_plannings_to_split * planning) return false;
    const auto sinks = static_cast<double>(sinks_of(component).size());
    return sinks > 1 && operations > sinks * planning;
  }

  void sketch_sink(VariableId sink) {
    query_.focus({&sink, 1});
    component_.clear();
    query_.gather(sink, component_);
    solver_.planner.sketch(component_, request, context_);
  }

  /// The operations of a plan for each sink, and of making those plans. Stops counting at `bound`.
  double split_cost(std::span<const VariableId> sinks, double bound) {
    double cost = 0;
    for (std::size_t index = 0; index < sinks.size() && cost < bound; ++index) {
      context_.poll();
      sketch_sink(sinks[index]);
      cost += solver_.planner.plan().operations +
              sink_planning_cost_per_variable * static_cast<double>(component_.variables.size());
    }
    return cost;
  }

  bool propagate(const Component& component) {
    const Task task = solver_.commit(request, context_);
    const double total = solver_.solve(task, request.goal, context_, [&](double share) {
      solver_.runner.add_marginals(outputs_, share, context_);
    });
    query_.mark_possible(component);
    for (const int variable : component.variables) outputs_[variable] = nullptr;
    return total != log_zero;
  }

  ExactQuery& query_;
  ComponentSolver& solver_;
  std::span<double*> outputs_;
  Context& context_;
  Component component_;
  std::vector<Component> postponed_;
};

}  // namespace

bool solve_posteriors(ExactQuery& query, std::span<const VariableId> targets,
                      std::span<double*> outputs, Context& context) {
  const ExactMethod method = query.solver.options().method;
  const bool one_by_one =
      method == ExactMethod::variable_elimination || method == ExactMethod::recursive_conditioning;
  std::vector<std::span<double>> marginals;
  marginals.reserve(targets.size());
  for (const VariableId target : targets)
    marginals.emplace_back(outputs[target], query.graph.size(target));
  PosteriorSolver solver(query, outputs, context);
  for (const VariableId target : targets) {
    if (outputs[target] == nullptr) continue;
    context.poll();
    if (const State state = query.solver.domains.states()[target]; state != unobserved) {
      outputs[target][state] = 1;
      outputs[target] = nullptr;
    } else if (!(one_by_one ? solver.eliminate_for(target) : solver.propagate_around(target))) {
      return false;
    }
  }
  if (!solver.solve_postponed(targets) || !query.rest_is_possible(context)) return false;
  // Rounding must not leave a certain state at 0.9999999999999999.
  for (const std::span<double> marginal : marginals) {
    const double total = std::accumulate(marginal.begin(), marginal.end(), 0.0);
    for (double& probability : marginal) probability /= total;
  }
  return true;
}

}  // namespace bayes
