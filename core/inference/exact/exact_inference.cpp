// The jobs of `ExactInference` on evidence.

#include "inference/exact/exact_inference.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "inference/exact/explanations.hpp"
#include "inference/exact/query.hpp"

namespace bayes {
namespace {

void require_possible(bool possible) {
  if (!possible) throw_impossible_evidence();
}

}  // namespace

void throw_impossible_evidence() {
  throw Error(ErrorKind::impossible_evidence, "the evidence has probability zero",
              "The model rules out this combination of values, or a list or range among them is "
              "empty. Remove or change one of them.");
}

ExactInference::ExactInference(CompiledNetwork compiled, Context& context)
    : compiled_(std::move(compiled)) {
  for (const Node& node : compiled_.network().nodes()) {
    marginal_starts_.push_back(marginal_starts_.back() + node.variable.size());
  }
  renew_driver(context);
}

ExactInference::~ExactInference() = default;

void ExactInference::renew_driver(Context& context) {
  const FactorGraph& graph = compiled_.factors(context);
  query_ = std::make_unique<ExactQuery>(graph, context);
  outputs_.assign(graph.variables(), nullptr);
  counts_.assign(graph.factors(), nullptr);
  layout_ = compiled_.version().layout;
}

Marginals ExactInference::posterior(const Evidence& evidence, std::span<const VariableId> targets,
                                    Context& context, const ExactOptions& options) {
  ExactQuery& query = driver(context);
  const ExactQuery::Scope scope(query);
  require_possible(query.begin(evidence, targets, options, context));
  Marginals marginals;
  marginals.reserve(targets.size());
  std::vector<double*> outputs(query.graph.variables(), nullptr);
  for (const VariableId target : targets) {
    outputs[target] = marginals.emplace_back(query.graph.size(target), 0.0).data();
  }
  require_possible(solve_posteriors(query, targets, outputs, context));
  return marginals;
}

double ExactInference::log_probability(const Evidence& evidence, Context& context,
                                       const ExactOptions& options) {
  ExactQuery& query = driver(context);
  const ExactQuery::Scope scope(query);
  return query.begin(evidence, {}, options, context) ? query.log_evidence(context) : log_zero;
}

std::vector<double> ExactInference::joint(const Evidence& evidence,
                                          std::span<const VariableId> variables, Context& context,
                                          const ExactOptions& options) {
  ExactQuery& query = driver(context);
  const ExactQuery::Scope scope(query);
  double cells = 1;
  for (const VariableId variable : variables) cells *= query.graph.size(variable);
  const Reservation memory = context.reserve(cells * sizeof(double), "a joint table");
  require_possible(query.begin(evidence, variables, options, context));

  std::vector<double> table(static_cast<std::size_t>(cells), 0.0);
  Component component;
  std::vector<int> kept;
  std::vector<std::size_t> strides;
  std::size_t stride = table.size();
  double* anchor = table.data();
  for (const VariableId variable : variables) {
    stride /= query.graph.size(variable);
    if (const State state = query.solver.domains.states()[variable]; state != unobserved) {
      anchor += state * stride;
      continue;
    }
    kept.push_back(variable);
    strides.push_back(stride);
    query.gather(variable, component);
  }
  if (kept.empty()) {
    *anchor = 1;
  } else {
    require_possible(query.add_joint(component, kept, strides, anchor, context) != log_zero);
  }
  query.mark_possible(component);
  require_possible(query.rest_is_possible(context));
  return table;
}

std::vector<std::vector<double>> ExactInference::family_marginals(const Evidence& evidence,
                                                                  Context& context) {
  ExactQuery& query = driver(context);
  const ExactQuery::Scope scope(query);
  const FactorGraph& graph = query.graph;
  ComponentSolver& solver = query.solver;
  require_possible(query.begin(evidence, {}, {}, context) && query.log_constants() != log_zero);

  Reservation memory(context.memory());
  std::vector<std::vector<double>> factors(graph.factors());
  std::vector<double*> outputs(graph.factors(), nullptr);
  for (int index = 0; index < graph.factors(); ++index) {
    const FactorGraph::Factor& factor = graph.factor(index);
    if (!query.is_relevant(factor.owner) || factor.is_sparse()) continue;
    memory.resize(static_cast<double>(memory.bytes() + factor.values.size_bytes()),
                  "family posteriors");
    factors[index].resize(factor.values.size());
    outputs[index] = factors[index].data();
    const std::int64_t cell = graph.cell_at(index, solver.domains.states());
    if (cell != FactorGraph::incomplete) factors[index][cell] = 1;
  }
  Component component;
  query.gather_rest(component);
  const Task task = solver.prepare(component, {Goal::marginals}, context);
  require_possible(log_zero != solver.solve(task, Goal::marginals, context, [&](double share) {
    solver.runner.add_factor_marginals(outputs, share, context);
  }));

  std::vector<std::vector<double>> families(graph.network().size());
  for (VariableId id = 0; id < graph.network().size(); ++id) {
    if (!query.is_relevant(id)) continue;
    const auto own =
        std::span(factors).subspan(graph.factors_of(id).first, graph.factors_of(id).count);
    families[id] = parameter_posteriors(graph.network(), id, graph.decomposition(id), own);
  }
  return families;
}

std::vector<Explanation> ExactInference::most_probable(const Evidence& evidence,
                                                       std::span<const VariableId> variables,
                                                       std::size_t count, Context& context,
                                                       const ExactOptions& options) {
  ExactQuery& query = driver(context);
  const ExactQuery::Scope scope(query);
  require_possible(query.begin(evidence, variables, options, context));
  const double log_evidence = query.log_evidence(context);
  require_possible(log_evidence != log_zero);

  query.focus(variables);
  Flags selected(query.graph.variables(), 0);
  for (const VariableId variable : variables) selected[variable] = 1;
  Component component;
  query.gather_rest(component);
  const double shift = query.log_constants() - log_evidence;
  const std::span<const State> fixed = query.solver.domains.states();
  std::vector<State> assignment(fixed.begin(), fixed.end());

  std::vector<Explanation> explanations;
  Reservation memory(context.memory());
  for (const RankedStates& ranked :
       rank_combinations(query.graph, query.solver, component, selected, count, context)) {
    context.poll();
    memory.resize(static_cast<double>(memory.bytes() + 2 * variables.size_bytes()),
                  "the most probable states");
    auto state = ranked.states.begin();
    for (const int variable : component.variables) {
      if (selected[variable] != 0) assignment[variable] = *state++;
    }
    Explanation& explanation = explanations.emplace_back();
    explanation.log_probability = std::min(ranked.log_weight + shift, 0.0);
    for (const VariableId variable : variables) explanation.states.push_back(assignment[variable]);
  }
  return explanations;
}

}  // namespace bayes
