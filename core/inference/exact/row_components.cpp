#include "inference/exact/row_components.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "inference/exact/explanations.hpp"

// The missing variables of a row fall into components, most of them small. A component of one
// variable x needs no plan:
//
//     P(x | row) is in proportion to  product over the factors f that hold x of  f(x, row)
//
// For a larger one, planning can cost more than running the plan. But a plan that ignores zeros
// depends only on which variables are missing, and not on the states of the others, so it is cached
// by
//
//     key = (goal, allowed states, the variables and which of them are selected, the factors).
//
// The likeliest states of a small one are first sought without a plan (likeliest_search.hpp).
// A component whose shared plan would be costly is planned for its own row instead, after arc
// consistency (domains.hpp).

namespace bayes {
namespace {

/// Past this work per variable, it pays to use a row's own states and zeros in planning.
constexpr double most_shared_operations = 1500;
/// Planning has a fixed cost too, which counts as this many more variables.
constexpr std::size_t planning_overhead_variables = 8;
/// The further work allowed per unit of `sparse_size`. Arc consistency skips sparse tables, so a
/// plan for one row would visit them too.
constexpr double most_shared_per_sparse_cell = 32;
/// Past this work, the marginals of a component repay the preparation of a query.
constexpr double costly_operations = 2e6;
/// A smaller component is taken to be cheap, without a look at its plan.
constexpr std::size_t fewest_costly_variables = 16;

}  // namespace

RowComponentSolver::RowComponentSolver(const FactorGraph& graph, ComponentFinder& finder,
                                       ComponentSolver& solver, Context& context)
    : graph_(&graph), finder_(finder), solver_(solver), cache_(context), search_(graph) {}

const Component& RowComponentSolver::select(int member) {
  component_.clear();
  finder_.add(member, row_, relevant_, component_);
  return component_;
}

std::span<const double> RowComponentSolver::sparse_line(int factor, int variable,
                                                        std::size_t states, Context& context) {
  if (line_.size() < states) {
    line_.resize(states);
    first_states_.resize(states);
    std::iota(first_states_.begin(), first_states_.end(), 0);
  }
  sparse_slice_.start(graph_->network(), graph_->factor(factor).owner, row_);
  sparse_slice_.free(variable, std::span(first_states_).first(states));
  sparse_slice_.expand(line_, context);
  return std::span(line_).first(states);
}

bool RowComponentSolver::weigh_alone(int variable, std::span<double> weights, LogProduct& total,
                                     Context& context) {
  slices_.clear();
  std::ranges::fill(weights, 1);
  for (const int index : graph_->factors_with(variable)) {
    const FactorGraph::Factor& factor = graph_->factor(index);
    if (!relevant_.empty() && relevant_[factor.owner] == 0) continue;
    Slice slice{index, 0, 0};
    State missing = 0;
    for (const auto& member : graph_->members(index)) {
      const bool own = member.variable == variable;
      const State state = own ? 0 : state_in(row_, member.variable);
      missing |= state;
      slice.cell += state * member.stride;
      slice.stride += own ? member.stride : 0;
    }
    if (missing < 0) return false;
    slices_.push_back(slice);
    if (factor.is_sparse()) {
      std::ranges::transform(weights, sparse_line(index, variable, weights.size(), context),
                             weights.begin(), std::multiplies());
      continue;
    }
    for (double& weight : weights) {
      weight *= factor.values[slice.cell];
      slice.cell += slice.stride;
    }
  }
  double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (sum < smallest_safe_total) {
    std::ranges::fill(weights, 0);
    for (const Slice& slice : slices_) {
      const FactorGraph::Factor& factor = graph_->factor(slice.factor);
      const double* values =
          factor.is_sparse() ? sparse_line(slice.factor, variable, weights.size(), context).data()
                             : &factor.values[slice.cell];
      const std::size_t stride = factor.is_sparse() ? 1 : slice.stride;
      for (std::size_t state = 0; state < weights.size(); ++state) {
        weights[state] += std::log(values[state * stride]);
      }
    }
    const double log_sum = std::accumulate(weights.begin(), weights.end(), log_zero, log_add);
    for (double& weight : weights) weight = std::exp(weight - log_sum);
    total.add_log(log_sum);
    sum = 1;
  }
  total.multiply(sum);
  for (double& weight : weights) weight /= sum;
  return true;
}

double RowComponentSolver::weigh_single(int states, Context& context) {
  weights_.resize(states);
  LogProduct total;
  weigh_alone(component_.variables.front(), weights_, total, context);
  return total.log();
}

int RowComponentSolver::allowed_states(int variable, std::span<const std::uint8_t> selected,
                                       FillStates allowed) const {
  if (allowed == FillStates::all || selected[variable] == 0) return graph_->size(variable);
  return graph_->network().variable(variable).ordinary_states();
}

bool RowComponentSolver::reset_domains(std::span<const std::uint8_t> selected, FillStates allowed) {
  for (const int factor : component_.factors) {
    for (const auto& member : graph_->members(factor)) {
      solver_.domains.reset(member.variable, state_in(row_, member.variable));
    }
  }
  return allowed == FillStates::all || std::ranges::all_of(component_.variables, [&](int variable) {
           return solver_.domains.keep_first(variable, allowed_states(variable, selected, allowed));
         });
}

const ComponentPlan* RowComponentSolver::shared_plan(const PlanRequest& request, FillStates allowed,
                                                     Context& context) {
  key_.resize(2 + component_.variables.size() + component_.factors.size());
  int* next = key_.data();
  *next++ = static_cast<int>(request.goal) * 2 + static_cast<int>(allowed);
  *next++ = static_cast<int>(component_.variables.size());
  for (const int variable : component_.variables) {
    *next++ = request.selected.empty() ? variable : 2 * variable + request.selected[variable];
  }
  std::ranges::copy(component_.factors, next);
  if (const ComponentPlan* plan = cache_.find(key_)) return plan;

  if (!reset_domains(request.selected, allowed)) return nullptr;
  Planner& planner = solver_.planner;
  planner.sketch(component_, request, context);
  // A shared plan reads its fixed variables from the row, where those of the component are missing.
  if (!planner.current().fixed.empty() ||
      planner.plan().operations >
          most_shared_operations *
                  static_cast<double>(component_.variables.size() + planning_overhead_variables) +
              most_shared_per_sparse_cell * planner.current().sparse_size) {
    return nullptr;
  }
  planner.bind(true);
  cache_.offer(key_, planner.current(), context);
  return &planner.current();
}

bool RowComponentSolver::narrow(std::span<const std::uint8_t> selected, FillStates allowed,
                                Context& context) {
  return reset_domains(selected, allowed) && solver_.domains.narrow(component_.factors, context);
}

Task RowComponentSolver::prepare(const PlanRequest& request, FillStates allowed, Context& context) {
  if (const ComponentPlan* plan = shared_plan(request, allowed, context)) return {plan, row_};
  if (!narrow(request.selected, allowed, context)) return {};
  solver_.planner.sketch(component_, request, context);
  solver_.choose_order(request.goal, context);
  return solver_.commit(request, context, request.goal != Goal::trace);
}

bool RowComponentSolver::is_costly(Context& context) {
  if (component_.variables.size() < fewest_costly_variables ||
      shared_plan({Goal::marginals}, FillStates::all, context) != nullptr) {
    return false;
  }
  return solver_.planner.plan().operations > costly_operations;
}

double RowComponentSolver::log_total(Context& context) {
  if (component_.variables.size() == 1)
    return weigh_single(graph_->size(component_.variables.front()), context);
  const Task task = prepare({Goal::sum}, FillStates::all, context);
  return task.plan == nullptr ? log_zero : solver_.log_total(task, context);
}

double RowComponentSolver::add_marginals(std::span<double* const> outputs, Context& context) {
  if (const int variable = component_.variables.front(); component_.variables.size() == 1) {
    const double total = weigh_single(graph_->size(variable), context);
    std::ranges::copy(weights_, outputs[variable]);
    return total;
  }
  const Task task = prepare({Goal::marginals}, FillStates::all, context);
  if (task.plan == nullptr) return log_zero;
  return solver_.solve(task, Goal::marginals, context, [&](double share) {
    solver_.runner.add_marginals(outputs, share, context);
  });
}

double RowComponentSolver::add_counts(std::span<double* const> counts, double weight,
                                      Context& context) {
  if (component_.variables.size() == 1) {
    const double total = weigh_single(graph_->size(component_.variables.front()), context);
    for (const Slice& slice : slices_) {
      if (counts[slice.factor] == nullptr || total == log_zero) continue;
      for (std::size_t state = 0; state < weights_.size(); ++state) {
        counts[slice.factor][slice.cell + state * slice.stride] += weight * weights_[state];
      }
    }
    return total;
  }
  const Task task = prepare({Goal::marginals}, FillStates::all, context);
  if (task.plan == nullptr) return log_zero;
  return solver_.solve(task, Goal::marginals, context, [&](double share) {
    solver_.runner.add_factor_marginals(counts, weight * share, context);
  });
}

std::optional<double> RowComponentSolver::search_likeliest(std::span<State> filled,
                                                           std::span<const std::uint8_t> selected,
                                                           FillStates allowed) {
  if (component_.variables.size() > LikeliestSearch::most_variables) return std::nullopt;
  std::array<int, LikeliestSearch::most_variables> states{};
  std::size_t count = 0;
  for (const int variable : component_.variables) {
    if (selected[variable] == 0) return std::nullopt;
    states[count++] = allowed_states(variable, selected, allowed);
  }
  return search_.fill(component_, {states.data(), count}, row_, filled);
}

double RowComponentSolver::fill_likeliest(std::span<State> filled,
                                          std::span<const std::uint8_t> selected,
                                          FillStates allowed, Context& context) {
  if (const int variable = component_.variables.front(); component_.variables.size() == 1) {
    const double total = weigh_single(allowed_states(variable, selected, allowed), context);
    if (total == log_zero) return total;
    const auto best = std::ranges::max_element(weights_);
    filled[variable] = static_cast<State>(best - weights_.begin());
    return total + std::log(*best);
  }
  if (const auto weight = search_likeliest(filled, selected, allowed)) return std::log(*weight);
  if (const ComponentPlan* plan = shared_plan({Goal::likeliest, selected}, allowed, context)) {
    const double best = solver_.runner.run(*plan, row_, ReturnPass::none, context);
    if (best != log_zero) solver_.runner.trace(filled, nullptr);
    return best;
  }
  if (!narrow(selected, allowed, context)) return log_zero;
  const auto ranked = rank_combinations(*graph_, solver_, component_, selected, 1, context);
  if (ranked.empty()) return log_zero;
  auto state = ranked.front().states.begin();
  for (const int variable : component_.variables) {
    if (selected[variable] != 0) filled[variable] = *state++;
  }
  return ranked.front().log_weight;
}

double RowComponentSolver::fill_random(std::span<State> filled,
                                       std::span<const std::uint8_t> selected, FillStates allowed,
                                       Random& random, Context& context) {
  if (const int variable = component_.variables.front(); component_.variables.size() == 1) {
    const double total = weigh_single(allowed_states(variable, selected, allowed), context);
    if (total != log_zero) filled[variable] = random.choose(weights_);
    return total;
  }
  const Task task = prepare({Goal::trace, selected}, allowed, context);
  if (task.plan == nullptr) return log_zero;
  return solver_.solve(task, Goal::trace, context,
                       [&](double) { solver_.runner.trace(filled, &random); });
}

}  // namespace bayes
