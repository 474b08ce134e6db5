#include "inference/exact/query.hpp"

#include <algorithm>

#include "inference/exact/recursive_conditioning.hpp"

namespace bayes {

ExactQuery::ExactQuery(const FactorGraph& graph, Context& context)
    : graph(graph),
      finder(graph),
      solver(graph),
      rows(graph, finder, solver, context),
      targets_(graph.variables()) {
  const Network& network = graph.network();
  relevant_.resize(network.size());
  all_nodes_.assign(network.size(), 1);
  all_nodes_.resize(graph.variables(), 0);
  const std::vector<VariableId>& order = network.topological_order();
  for (auto child = order.rbegin(); child != order.rend(); ++child) {
    for (const VariableId parent : network.parents(*child)) arcs_.push_back({parent, *child});
  }
}

void ExactQuery::flag_ancestors(Flags& flags) const {
  std::uint8_t* flag = flags.data();
  for (const Arc arc : arcs_) flag[arc.parent] |= flag[arc.child];
}

void ExactQuery::start_rows(std::span<const State> row, std::span<const std::uint8_t> relevant) {
  evidence_ = nullptr;
  states_ = row;
  finder.restart();
  solver.end();
  solver.begin({});
  rows.start(row, relevant);
}

void ExactQuery::begin_row(std::span<const State> row, std::span<const VariableId> targets) {
  std::ranges::fill(targets_, 0);
  for (const VariableId target : targets) targets_[target] = 1;
  const std::span<std::uint8_t> flags = relevant_;
  const std::span<const std::uint8_t> chosen = targets_;
  std::uint8_t all = 1;
  for (std::size_t node = 0; node < flags.size(); ++node) {
    flags[node] = chosen[node] | static_cast<std::uint8_t>(row[node] != unobserved);
    all &= flags[node];
  }
  if (all != 0) return start_rows(row, {});
  flag_ancestors(relevant_);
  start_rows(row, relevant_);
}

bool ExactQuery::begin(const Evidence& evidence, std::span<const VariableId> targets,
                       const ExactOptions& options, Context& context) {
  evidence_ = &evidence;
  states_ = solver.domains.states();
  solver.begin(options);
  possible_.assign(graph.variables(), 0);
  explains_evidence_.assign(graph.network().size(), 0);
  for (int variable = 0; variable < graph.variables(); ++variable) {
    const State state = state_in(evidence.states, variable);
    solver.domains.reset(variable, state);
    if (state != unobserved) explains_evidence_[variable] = 1;
  }
  for (const Likelihood& likelihood : evidence.likelihoods) {
    if (!solver.domains.weigh(likelihood.variable, likelihood.weights)) return false;
    explains_evidence_[likelihood.variable] = 1;
  }
  flag_ancestors(explains_evidence_);
  focus(targets);
  narrowing_.clear();
  for (const int factor : graph.factors_with_zeros()) {
    if (is_relevant(graph.factor(factor).owner)) narrowing_.push_back(factor);
  }
  return solver.domains.narrow(narrowing_, context);
}

void ExactQuery::focus(std::span<const VariableId> targets) {
  relevant_ = explains_evidence_;
  for (const VariableId target : targets) relevant_[target] = 1;
  if (!targets.empty()) flag_ancestors(relevant_);
  finder.restart();
}

void ExactQuery::gather(int variable, Component& component) {
  if (solver.domains.is_fixed(variable) || finder.found_variable(variable)) return;
  finder.add(variable, solver.domains.states(), relevant_, component);
}

void ExactQuery::gather_rest(Component& component) {
  for (int factor = 0; factor < graph.factors(); ++factor) {
    if (!is_relevant(graph.factor(factor).owner)) continue;
    for (const auto& member : graph.members(factor)) gather(member.variable, component);
  }
}

void ExactQuery::mark_possible(const Component& component) {
  for (const int variable : component.variables) possible_[variable] = 1;
}

bool ExactQuery::rest_is_possible(Context& context) {
  if (evidence_ != nullptr) focus({});
  // Only a zero can make the evidence impossible. A likelihood's zeros alone cannot.
  return std::ranges::all_of(graph.factors_with_zeros(), [&](int index) {
    const FactorGraph::Factor& factor = graph.factor(index);
    if (!is_relevant(factor.owner) || finder.found_factor(index)) return true;
    const std::int64_t cell = graph.cell_at(index, states_);
    if (cell != FactorGraph::incomplete) return graph.value_at(factor, cell, states_) != 0;
    const int seed = finder.seed_of(index, states_);
    return (evidence_ != nullptr && possible_[seed] != 0) ||
           log_total_around(seed, context) != log_zero;
  });
}

void ExactQuery::multiply_fixed_likelihoods(LogProduct& product) const {
  for (const Likelihood& likelihood : evidence_->likelihoods) {
    const State state = states_[likelihood.variable];
    if (state != unobserved) product.add_log(std::log(likelihood.weights[state]));
  }
}

double ExactQuery::log_constants() const {
  LogProduct product;
  for (int index = 0; index < graph.factors(); ++index) {
    const FactorGraph::Factor& factor = graph.factor(index);
    if (!is_relevant(factor.owner)) continue;
    const std::int64_t cell = graph.cell_at(index, states_);
    if (cell != FactorGraph::incomplete) product.multiply(graph.value_at(factor, cell, states_));
  }
  multiply_fixed_likelihoods(product);
  return product.log();
}

bool ExactQuery::multiply_whole_family(VariableId node, LogProduct& product) const {
  const Network& network = graph.network();
  const auto is_free = [&](VariableId member) { return states_[member] == unobserved; };
  if (is_free(node) || std::ranges::any_of(network.parents(node), is_free)) return false;
  const double probability = network.probability_at(node, states_);
  if (probability < smallest_safe_total) return false;
  product.multiply(probability);
  return true;
}

double ExactQuery::log_evidence(Context& context) {
  LogProduct product;
  if (evidence_ != nullptr) {
    focus({});
    multiply_fixed_likelihoods(product);
  }
  const std::span<const State> states = states_;
  const int factors = graph.factors();
  for (int index = 0; index < factors && !product.is_zero(); ++index) {
    const FactorGraph::Factor& factor = graph.factor(index);
    if (!is_relevant(factor.owner)) continue;
    if (const std::int64_t cell = graph.cell_at(index, states); cell != FactorGraph::incomplete) {
      product.multiply(graph.value_at(factor, cell, states));
      continue;
    }
    if (finder.found_factor(index)) continue;
    const FactorGraph::FactorRange range = graph.factors_of(factor.owner);
    if (range.count > 1 && index == range.first && multiply_whole_family(factor.owner, product)) {
      index += range.count - 1;
      continue;
    }
    product.add_log(log_total_around(finder.seed_of(index, states), context));
  }
  return product.log();
}

double ExactQuery::log_total_around(int seed, Context& context) {
  if (evidence_ == nullptr) {
    rows.select(seed);
    return rows.log_total(context);
  }
  context.poll();
  scratch_.clear();
  gather(seed, scratch_);
  if (solver.options().method == ExactMethod::recursive_conditioning) {
    double certain = 0;
    return condition_recursively(solver, scratch_, {}, {}, &certain, context);
  }
  return solver.log_total(solver.prepare(scratch_, {Goal::sum}, context), context);
}

void ExactQuery::draw_barren(std::span<State> states, Random& random) {
  const Network& network = graph.network();
  for (const VariableId node : network.topological_order()) {
    if (is_relevant(node)) continue;
    cpt_row_.resize(network.states(node));
    network.cpt_row_at(node, states, cpt_row_);
    states[node] = random.choose(cpt_row_);
  }
}

double ExactQuery::add_joint(const Component& component, std::span<const int> kept,
                             std::span<const std::size_t> strides, double* output,
                             Context& context) {
  if (solver.options().method == ExactMethod::recursive_conditioning) {
    return condition_recursively(solver, component, kept, strides, output, context);
  }
  const Task task = solver.prepare(component, {.goal = Goal::sum, .kept = kept}, context);
  return solver.solve(task, Goal::sum, context, [&](double share) {
    solver.runner.add_root(strides, output, share, context);
  });
}

}  // namespace bayes
