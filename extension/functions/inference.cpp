#include "inference/inference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "analysis/number_moments.hpp"
#include "base/error.hpp"
#include "graph/junction_tree.hpp"
#include "pg/call.hpp"
#include "pg/models/solved_diagram.hpp"
#include "pg/queries/evidence_reader.hpp"
#include "pg/queries/posterior_rows.hpp"
#include "pg/queries/queried_network.hpp"

namespace bayes::pg {
namespace {

constexpr double most_joint_rows = 1e7;
constexpr double most_explanations = 1e5;

InferenceMethod read_query_method(const Call& call) {
  Options options = call.options();
  InferenceMethod method = read_inference_method(call.optional_text("method"), options);
  options.reject_unknown();
  return method;
}

ExactOptions read_exact_method(const Call& call) {
  return require_exact(read_query_method(call));
}

void warn_of(const Caveat& caveat, Context& context) {
  if (!caveat.message.empty()) context.warning(caveat.message, caveat.hint);
}

/// The argument `variable`, or else all.
std::vector<VariableId> read_targets(Call& call, LoadedModel& model, bool takes_utility) {
  const auto name = call.optional_text("variable");
  if (!name) return unchanged_order<VariableId>(model.network().size());
  if (name->starts_with('{') && !model.network().names().find(*name)) {
    throw Error(ErrorKind::unknown_name, "unknown variable " + quote(*name),
                "To ask about all variables, pass the evidence by name: evidence => '{...}'.");
  }
  return {takes_utility ? require_node(model, *name, call.context())
                        : model.require_variable(*name)};
}

std::vector<VariableId> read_variable_list(const Call& call, const LoadedModel& model) {
  std::vector<VariableId> variables;
  std::vector<bool> listed(model.network().size(), false);
  for (const std::string& name : call.texts("variables")) {
    const VariableId id = variables.emplace_back(model.require_variable(name));
    if (listed[id])
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("variable {} is listed twice", quote(name)));
    listed[id] = true;
  }
  return variables;
}

std::vector<std::string> name_variables(const Network& network,
                                        std::span<const VariableId> variables) {
  std::vector<std::string> names;
  for (const VariableId id : variables) names.push_back(network.variable(id).name);
  return names;
}

Datum moments_of_utility(Call& call, const std::shared_ptr<LoadedModel>& loaded,
                         VariableId utility) {
  LoadedModel& model = *loaded;
  const InfluenceDiagram& diagram = diagram_of(model, call.context());
  const Evidence evidence = read_evidence(call, "evidence", model);
  const ExactOptions options = read_exact_method(call);
  QueriedNetwork network(call, loaded, diagram.dag().parents(utility), Outcomes::together,
                         evidence);
  const auto [mean, deviation] =
      utility_moments(diagram, utility, network.inference(), evidence, call.context(), options);
  call.add_row({diagram.name(utility), mean, deviation});
  return call.finish_rows();
}

}  // namespace

BN_FUNCTION(posterior) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  Context& context = call.context();
  const std::vector<VariableId> targets = read_targets(call, model, false);
  const Evidence evidence = read_evidence(call, "evidence", model);
  const InferenceMethod method = read_query_method(call);
  QueriedNetwork network(call, loaded, targets, Outcomes::each, evidence);
  const Estimate estimate = network.inference().estimate(evidence, targets, method, context);
  warn_of(estimate.caveat, context);

  if (estimate.std_errors.empty()) {
    model.part<PosteriorRows>(context).add(call, network.inference(), targets,
                                           estimate.probabilities);
    return call.finish_rows();
  }
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Variable& variable = network.inference().shown(targets[index], context);
    for (State state = 0; state < variable.size(); ++state) {
      call.add_row({variable.name, variable.domain.states[state],
                    estimate.probabilities[index][state], state + 1,
                    estimate.std_errors[index][state]});
    }
  }
  return call.finish_rows();
}

BN_FUNCTION(moments) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  std::vector<VariableId> targets = read_targets(call, model, true);
  if (targets.front() >= model.network().size())
    return moments_of_utility(call, loaded, targets.front());
  if (!call.has("variable")) {
    std::erase_if(targets,
                  [&](VariableId id) { return !model.network().variable(id).keeps_numbers(); });
  } else if (const Variable& named = model.network().variable(targets[0]);
             !has_numbers(named, model.matcher(targets[0]))) {
    throw Error(ErrorKind::wrong_object,
                fmt::format("variable {} is not numeric", quote(named.name)),
                "Use bn.posterior for the probabilities of its states.");
  }
  ValueSets known;
  const Evidence evidence = read_evidence(call, "evidence", model, &known);
  const InferenceMethod method = read_query_method(call);
  QueriedNetwork network(call, loaded, targets, Outcomes::each, evidence, &known);
  const std::vector<MeanAndDeviation> moments =
      number_moments(network.inference(), evidence, known, targets, method, call.context());
  warn_of(network.inference().take_caveat(), call.context());
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const auto [mean, deviation] = moments[index];
    const Cell null = std::nullopt;
    call.add_row({model.network().variable(targets[index]).name, std::isnan(mean) ? null : mean,
                  std::isnan(deviation) ? null : deviation});
  }
  return call.finish_rows();
}

BN_FUNCTION(joint) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  const std::vector<VariableId> variables = read_variable_list(call, model);
  const FamilyShape shape = shape_over(model.network(), variables);
  if (shape.configurations() > most_joint_rows) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("the joint table would have {:.3g} rows, and the limit is 10 million",
                            shape.configurations()),
                "List fewer variables, or ask bn.most_probable for the likeliest combinations.");
  }
  const Evidence evidence = read_evidence(call, "evidence", model);
  const std::vector<double> table =
      QueriedNetwork(call, loaded, variables, Outcomes::together, evidence)
          .inference()
          .joint(evidence, variables, call.context(), read_exact_method(call));
  std::vector<State> states(variables.size(), 0);
  for (const double probability : table) {
    call.add_row({name_states(model.network(), variables, states), probability});
    shape.advance(states);
  }
  return call.finish_rows();
}

BN_FUNCTION(probability) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  const Event event = read_event(call, model);
  const InferenceMethod method = read_query_method(call);
  QueriedNetwork network(call, loaded, variables_in(event.asked), Outcomes::together, event.given);
  const double chance =
      network.inference().probability(event.asked, event.given, call.context(), method);
  warn_of(network.inference().take_caveat(), call.context());
  return call.result(chance);
}

BN_FUNCTION(most_probable) {
  const std::shared_ptr<LoadedModel>& loaded = call.model();
  LoadedModel& model = *loaded;
  const Evidence evidence = read_evidence(call, "evidence", model);
  std::vector<VariableId> variables;
  if (call.has("variables")) {
    variables = read_variable_list(call, model);
  } else {
    for (VariableId id = 0; id < model.network().size(); ++id) {
      if (evidence.states[id] == unobserved && !model.network().is_continuous(id))
        variables.push_back(id);
    }
  }
  const double count = require_range(
      "k", static_cast<double>(call.optional_integer("k").value_or(1)), 1, most_explanations);
  const std::vector<Explanation> explanations =
      QueriedNetwork(call, loaded, variables, Outcomes::together, evidence)
          .inference()
          .most_probable(evidence, variables, static_cast<std::size_t>(count), call.context(),
                         read_exact_method(call));
  int rank = 0;
  for (const Explanation& explanation : explanations) {
    call.add_row({++rank, name_states(model.network(), variables, explanation.states),
                  std::exp(explanation.log_probability), explanation.log_probability});
  }
  return call.finish_rows();
}

BN_FUNCTION(junction_tree) {
  const Network& network = call.model()->network();
  require_states(network, "bn.junction_tree");
  std::vector<int> states(network.size());
  for (VariableId id = 0; id < network.size(); ++id) states[id] = network.states(id);
  int number = 0;
  for (const Clique& clique : junction_tree(network.dag(), states, call.context())) {
    const auto parent = clique.parent < 0 ? std::nullopt : std::optional(clique.parent + 1);
    call.add_row({++number, parent, name_variables(network, clique.variables),
                  name_variables(network, clique.separator), clique.cells});
  }
  return call.finish_rows();
}

}  // namespace bayes::pg
