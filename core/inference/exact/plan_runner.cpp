#include "inference/exact/plan_runner.hpp"

#include <algorithm>
#include <cfenv>
#include <numeric>

// Fills a plan's leaves and runs it. Each likelihood is divided by its largest weight, so that no
// leaf exceeds 1:
//
//     log Z = log(total of the root) + sum over the likelihoods of  log(largest weight)
//
// The linear scale is tried first, since it is faster. A total below `smallest_safe_total` is
// computed again in logarithms, unless it is zero and the processor has flagged no underflow.
//
// `trace` reads the steps backwards, so that each variable is chosen given all that were eliminated
// after it. Taking the best state at each gives the maximum, and drawing in proportion gives an
// exact sample.

namespace bayes {
namespace {

/// Most leaves take too little time to be worth a poll, and a large one polls by itself.
constexpr std::size_t leaves_per_poll = 64;
/// Reading a marginal from a table with no more cells needs no poll.
constexpr std::size_t most_unpolled_beliefs = 256;

std::size_t anchor_of(const ComponentPlan& plan, int leaf, std::span<const State> states) {
  std::size_t cell = 0;
  for (const auto& member : plan.anchors[leaf]) {
    cell += static_cast<std::size_t>(states[member.variable]) * member.stride;
  }
  return cell;
}

void take_logs(std::span<double> cells, Context& context) {
  for_each_step(cells.size(), context,
                [&](std::size_t cell) { cells[cell] = std::log(cells[cell]); });
}

}  // namespace

const SparseSlice& PlanRunner::slice_of(const ComponentPlan& plan, int leaf,
                                        std::span<const State> states) {
  slice_.start(graph_->network(), graph_->factor(plan.leaves[leaf].index).owner, states);
  for (const int position : plan.plan.scopes[leaf + 1]) {
    slice_.free(plan.variables[position], plan.states[position]);
  }
  return slice_;
}

void PlanRunner::fill_leaf(const ComponentPlan& plan, int leaf, std::span<const State> states,
                           std::span<double> cells, Context& context) {
  using enum ComponentPlan::Source;
  const auto [source, index] = plan.leaves[leaf];
  if (source == factor || source == likelihood) {
    const double* values =
        (source == factor ? graph_->factor(index).values : domains_->likelihood(index)).data() +
        anchor_of(plan, leaf, states);
    const std::uint32_t* offset = plan.offsets[leaf].data();
    for_each_step(cells.size(), context,
                  [&](std::size_t cell) { cells[cell] = values[offset[cell]]; });
  } else if (source == sparse_factor) {
    slice_of(plan, leaf, states).expand(cells, context);
  } else {
    std::ranges::fill(cells, 1);
  }
}

void PlanRunner::load_sparse(int leaf, Scale scale, Context& context) {
  SparseFactor& factor = executor_.sparse_factor(leaf + 1);
  factor = slice_of(*plan_, leaf, states_).keep_sparse(executor_.values(leaf + 1), context);
  if (scale == Scale::linear) return;
  take_logs(factor.spare, context);
  take_logs(factor.fallback, context);
}

// Most leaves have so few cells that a call would cost as much as filling them.
[[gnu::flatten]] void PlanRunner::load(Scale scale, Context& context) {
  log_divisor_ = 0;
  for (int leaf = 0; leaf < std::ssize(plan_->leaves); ++leaf) {
    if (plan_->plan.is_sparse(leaf + 1)) {
      load_sparse(leaf, scale, context);
      continue;
    }
    const std::span<double> cells = executor_.values(leaf + 1);
    fill_leaf(*plan_, leaf, states_, cells, context);
    if (scale == Scale::logarithmic) take_logs(cells, context);
    context.poll_every(leaf + 1, leaves_per_poll);
    if (plan_->leaves[leaf].source != ComponentPlan::Source::likelihood) continue;
    const double largest = std::ranges::max(domains_->likelihood(plan_->leaves[leaf].index));
    const double logarithm = std::log(largest);
    for (double& cell : cells) cell = scale == Scale::linear ? cell / largest : cell - logarithm;
    log_divisor_ += logarithm;
  }
}

double PlanRunner::run(const ComponentPlan& plan, std::span<const State> states, ReturnPass pass,
                       Context& context, Scale scale) {
  plan_ = &plan;
  states_ = states;
  const auto collect = [&](Scale chosen) {
    executor_.start(plan.plan, chosen, pass, context);
    load(chosen, context);
    executor_.collect(context);
  };
  collect(scale);
  if (scale == Scale::linear) {
    const double total = executor_.total();
    if (total >= smallest_safe_total) return std::log(total) + log_divisor_;
    if (total == 0 && std::fetestexcept(FE_UNDERFLOW) == 0) return log_zero;
    collect(Scale::logarithmic);
    std::feclearexcept(FE_UNDERFLOW);
  }
  return executor_.total() + log_divisor_;
}

void PlanRunner::add_marginals(std::span<double* const> outputs, double weight, Context& context) {
  const Plan& plan = plan_->plan;
  const int positions = static_cast<int>(plan.sizes.size());
  for (int position = 0; position < positions; ++position) {
    if (outputs[plan_->variables[position]] != nullptr) executor_.want(plan_->homes[position]);
  }
  executor_.distribute(context);

  for (const int variable : plan_->fixed) {
    if (outputs[variable] != nullptr) outputs[variable][states_[variable]] += weight;
  }
  for (int position = 0; position < positions; ++position) {
    double* output = outputs[plan_->variables[position]];
    if (output == nullptr) continue;
    const std::span<const double> beliefs = executor_.beliefs(plan_->homes[position]);
    std::size_t run = 1;
    for (const int later : plan.scopes[plan_->homes[position]]) {
      if (later > position) run *= plan.sizes[later];
    }
    const std::span<const State> states = plan_->states[position];
    const std::size_t period = run * states.size();
    for (std::size_t place = 0; place < states.size(); ++place) {
      double total = 0;
      for (std::size_t cell = place * run; cell < beliefs.size(); cell += period) {
        total = std::accumulate(&beliefs[cell], &beliefs[cell] + run, total);
      }
      output[states[place]] += weight * total;
      if (beliefs.size() > most_unpolled_beliefs) context.poll();
    }
  }
}

void PlanRunner::add_factor_marginals(std::span<double* const> outputs, double weight,
                                      Context& context) {
  const auto output_of = [&](int leaf) {
    const auto [source, index] = plan_->leaves[leaf];
    return source == ComponentPlan::Source::factor ? outputs[index] : nullptr;
  };
  const int leaves = static_cast<int>(plan_->leaves.size());
  for (int leaf = 0; leaf < leaves; ++leaf) {
    if (output_of(leaf) != nullptr) executor_.want(leaf + 1);
  }
  executor_.distribute(context);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    double* output = output_of(leaf);
    if (output == nullptr) continue;
    output += anchor_of(*plan_, leaf, states_);
    const std::uint32_t* offset = plan_->offsets[leaf].data();
    for (const double belief : executor_.beliefs(leaf + 1)) output[*offset++] += weight * belief;
  }
}

void PlanRunner::add_root(std::span<const std::size_t> strides, double* output, double weight,
                          Context& context) {
  const Plan& plan = plan_->plan;
  const std::span<const int> scope = plan.scopes[plan.root()];
  const std::span<const double> root = executor_.values(plan.root());
  const double total = executor_.total();
  const bool linear = executor_.scale() == Scale::linear;
  for (std::size_t cell = 0; cell < root.size(); ++cell) {
    std::size_t rest = cell;
    std::size_t place = 0;
    for (std::size_t index = scope.size(); index-- > 0;) {
      const std::span<const State> states = plan_->states[scope[index]];
      place += states[rest % states.size()] * strides[index];
      rest /= states.size();
    }
    output[place] += weight * (linear ? root[cell] / total : std::exp(root[cell] - total));
    context.poll();
  }
}

void PlanRunner::trace(std::span<State> states, Random* random) {
  const Plan& plan = plan_->plan;
  choices_.resize(plan.sizes.size());
  for (std::size_t index = plan.steps.size(); index-- > 0;) {
    const Plan::Step& step = plan.steps[index];
    if (step.variable == Plan::none) continue;
    if (random == nullptr && step.reduction == Reduction::sum) break;
    const std::span<double> weights = executor_.choices(step, choices_);
    int choice = static_cast<int>(std::ranges::max_element(weights) - weights.begin());
    if (random != nullptr) {
      if (const double largest = weights[choice]; executor_.scale() == Scale::logarithmic) {
        for (double& weight : weights) weight = std::exp(weight - largest);
      }
      choice = random->choose(weights, std::accumulate(weights.begin(), weights.end(), 0.0));
    }
    choices_[step.variable] = choice;
    const int variable = plan_->variables[step.variable];
    if (variable < std::ssize(states)) states[variable] = plan_->states[step.variable][choice];
  }
  for (const int variable : plan_->fixed) {
    if (variable < std::ssize(states)) states[variable] = states_[variable];
  }
}

}  // namespace bayes
