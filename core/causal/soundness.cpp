#include "causal/soundness.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "causal/causal_graph.hpp"
#include "graph/d_separation.hpp"

namespace bayes {
namespace {

struct Doubt {
  VariableId variable;
  VariableId other;
  Flaw flaw;
};

/// The findings that count in this question.
std::vector<Doubt> doubts_for(const Model& model, const CausalQuestion& question) {
  const Network& network = model.network;
  std::vector<Doubt> doubts;
  for (const Contradiction& found : model.provenance.contradictions) {
    const auto variable = network.names().find_exact(found.variable);
    const auto other = network.names().find_exact(found.other);
    if (!variable || !other || *variable == *other ||
        network.dag().has_arc(*other, *variable) == (found.flaw == Flaw::omitted_parent))
      continue;
    if (found.is_certain ||
        (question.outcomes == std::vector{*variable} && question.causes == std::vector{*other}))
      doubts.push_back({*variable, *other, found.flaw});
  }
  return doubts;
}

void add_new_arc(Dag& graph, VariableId parent, VariableId child) {
  if (!graph.has_arc(parent, child)) graph.add_arc(parent, child);
}

/// The variables, then a number for each, and last the parent of the causes.
Dag doubted_graph(const Dag& dag, std::span<const Doubt> doubts,
                  std::span<const VariableId> causes) {
  Dag graph(2 * dag.size() + 1);
  for (const Arc& arc : dag.arcs()) graph.add_arc(arc.parent, arc.child);
  for (const Doubt& doubt : doubts) {
    if (doubt.flaw == Flaw::omitted_parent) add_new_arc(graph, doubt.other, doubt.variable);
  }
  for (const Doubt& doubt : doubts) {
    if (doubt.flaw != Flaw::coarse_bins && doubt.flaw != Flaw::missing_values) continue;
    const VariableId number = dag.size() + doubt.other;
    const std::vector<VariableId> parents = graph.parents(doubt.other);
    // To set a cause without parents to a bin is to give it the bin's values as they come.
    if (parents.empty() && std::ranges::count(causes, doubt.other) > 0) continue;
    for (const VariableId parent : parents) {
      if (parent != number) add_new_arc(graph, parent, number);
    }
    add_new_arc(graph, number, doubt.other);
    add_new_arc(graph, number, doubt.variable);
  }
  for (const VariableId cause : causes) graph.add_arc(graph.size() - 1, cause);
  return graph;
}

/// A cause that its parents all but fix cannot be told apart from them. Only a given graph can say
/// that they have no other way to the outcomes.
bool is_confounded_with_parents(const Model& model, VariableId cause,
                                const CausalQuestion& question) {
  const Dag& dag = model.network.dag();
  const std::vector<bool> earlier = ancestors(dag, {&cause, 1});
  std::vector<VariableId> later = question.outcomes;
  std::erase_if(later, [&](VariableId id) { return earlier[id]; });
  return !later.empty() && (model.provenance.origin != GraphOrigin::given ||
                            !d_separated(cut_arcs(dag, cause), {&cause, 1}, later, {}));
}

Error refusal_for(const Network& network, const Doubt& doubt) {
  if (doubt.flaw == Flaw::no_overlap) {
    return {ErrorKind::unsupported,
            fmt::format("the rows cannot tell the effect of {}: its parents rule out some of its "
                        "states in many of them",
                        quote(network.variable(doubt.variable).name)),
            "bn.effect names those rows. Leave them out of the source."};
  }
  const std::string other = quote(network.variable(doubt.other).name);
  const std::string finding =
      doubt.flaw == Flaw::omitted_parent ? fmt::format("it also depends on {}", other)
      : doubt.flaw == Flaw::not_linear
          ? fmt::format("it is not linear in {}, with an even spread", other)
      : doubt.flaw == Flaw::missing_values ? fmt::format("it depends on whether {} is NULL", other)
      : doubt.flaw == Flaw::coarse_bins    ? fmt::format("it depends on {} within the bins", other)
                                           : fmt::format("the hidden {} has too few states", other);
  return {ErrorKind::unsupported,
          fmt::format("the answer rests on the table of {}, which the rows contradict: {}",
                      quote(network.variable(doubt.variable).name), finding),
          "bn.effect estimates an effect from the rows themselves, with any number of confounders "
          "and no bins."};
}

}  // namespace

std::optional<Error> find_unsound_family(const Model& model, const CausalQuestion& question,
                                         Context& context) {
  const std::vector<Doubt> doubts = doubts_for(model, question);
  if (doubts.empty()) return std::nullopt;
  const Dag& dag = model.network.dag();
  const Dag graph = doubted_graph(dag, doubts, question.causes);
  const std::vector<bool> in_product =
      ancestors(cut_arcs(dag, unobserved, question.causes), question.observed());
  std::vector<bool> is_cause(dag.size());
  std::vector<char> is_tested(dag.size());
  for (const VariableId cause : question.causes) is_cause[cause] = true;
  for (const Doubt& doubt : doubts) {
    const VariableId child = doubt.variable;
    if (doubt.flaw == Flaw::no_overlap && is_cause[child] &&
        is_confounded_with_parents(model, child, question))
      return refusal_for(model.network, doubt);
    if (!in_product[child] || is_cause[child] || doubt.flaw == Flaw::no_overlap) continue;
    if (doubt.flaw == Flaw::hidden_states || doubt.flaw == Flaw::not_linear)
      return refusal_for(model.network, doubt);
    context.poll();
    if (std::exchange(is_tested[child], 1) != 0) continue;
    const std::vector<bool> below = descendants(dag, {&child, 1});
    const std::vector<bool> connected = d_connected(graph, {&child, 1}, dag.parents(child));
    bool is_harmed = connected.back();
    for (VariableId id = 0; id < dag.size(); ++id)
      is_harmed |= connected[id] && in_product[id] && !below[id];
    if (is_harmed) return refusal_for(model.network, doubt);
  }
  return std::nullopt;
}

Dag with_omitted_parents(const Model& model, VariableId cause, VariableId effect) {
  Dag graph = model.network.dag();
  for (const Doubt& doubt : doubts_for(model, {{cause}, {}, {effect}})) {
    if (doubt.flaw == Flaw::omitted_parent) add_new_arc(graph, doubt.other, doubt.variable);
  }
  return graph;
}

Error unsound_adjustment(const Model& model, VariableId cause, VariableId effect) {
  const std::vector<Doubt> doubts = doubts_for(model, {{cause}, {}, {effect}});
  return refusal_for(model.network, std::ranges::min(doubts, {}, [&](const Doubt& doubt) {
                       return std::tuple(doubt.flaw != Flaw::omitted_parent,
                                         doubt.variable != effect, doubt.variable != cause);
                     }));
}

}  // namespace bayes
