#include "inference/exact/posterior_sampler.hpp"

#include "inference/exact/query.hpp"

namespace bayes {

/// The evidence's ancestors are traced back through one run; the rest follow their parents.
struct PosteriorSampler::Tables {
  Tables(CompiledNetwork network, Evidence given, Context& context)
      : compiled(std::move(network)),
        evidence(std::move(given)),
        query(compiled.factors(context), context) {}

  CompiledNetwork compiled;
  Evidence evidence;
  ExactQuery query;
  std::vector<State> states;
};

PosteriorSampler::PosteriorSampler(CompiledNetwork compiled, const Evidence& evidence,
                                   Context& context)
    : tables_(std::make_unique<Tables>(std::move(compiled), evidence, context)) {
  ExactQuery& query = tables_->query;
  if (!query.begin(tables_->evidence, {}, {}, context) || query.log_constants() == log_zero)
    throw_impossible_evidence();
  Component component;
  query.gather_rest(component);
  query.solver.planner.sketch(component, {Goal::trace}, context);
  query.solver.choose_order(Goal::trace, context);
  const Task task = query.solver.commit({Goal::trace}, context, false);
  if (query.solver.log_total(task, context) == log_zero) throw_impossible_evidence();
  tables_->states.assign(task.states.begin(), task.states.begin() + query.graph.network().size());
}

PosteriorSampler::~PosteriorSampler() = default;

std::span<const State> PosteriorSampler::draw(Random& random) {
  Tables& tables = *tables_;
  tables.query.solver.runner.trace(tables.states, &random);
  tables.query.draw_barren(tables.states, random);
  return tables.states;
}

}  // namespace bayes
