#include "causal/identification.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "causal/causal_graph.hpp"
#include "graph/d_separation.hpp"

namespace bayes {
namespace {

/// One flag per node.
using NodeFlags = std::vector<bool>;

/// Sets of observed variables, between which paths may run through latent ones.
class LatentGraph {
 public:
  LatentGraph(const Dag& dag, NodeFlags is_latent) : dag_(dag), is_latent_(std::move(is_latent)) {}

  NodeFlags ancestors_within(const NodeFlags& nodes, const NodeFlags& within) const {
    NodeFlags reached =
        with_ancestors(nodes, [&](VariableId id) { return within[id] || is_latent_[id]; });
    for (VariableId id = 0; id < dag_.size(); ++id) reached[id] = reached[id] && within[id];
    return reached;
  }

  NodeFlags district_within(VariableId member, const NodeFlags& within) const {
    const NodeFlags passable =
        with_ancestors(within, [&](VariableId id) { return is_latent_[id]; });
    NodeFlags reached(dag_.size());
    std::vector<VariableId> pending;
    const auto reach = [&](VariableId id) {
      if (passable[id] && !reached[id]) pending.push_back(id);
      reached[id] = passable[id];
    };
    for (reach(member); !pending.empty();) {
      const VariableId id = pending.back();
      pending.pop_back();
      for (const VariableId parent : dag_.parents(id)) {
        if (is_latent_[parent]) reach(parent);
      }
      if (is_latent_[id]) std::ranges::for_each(dag_.children(id), reach);
    }
    for (VariableId id = 0; id < dag_.size(); ++id) reached[id] = reached[id] && within[id];
    return reached;
  }

 private:
  template <class Passable>
  NodeFlags with_ancestors(NodeFlags nodes, const Passable& is_passable) const {
    std::vector<VariableId> pending;
    for (VariableId id = 0; id < dag_.size(); ++id) {
      if (nodes[id]) pending.push_back(id);
    }
    while (!pending.empty()) {
      const VariableId id = pending.back();
      pending.pop_back();
      for (const VariableId parent : dag_.parents(id)) {
        if (nodes[parent] || !is_passable(parent)) continue;
        nodes[parent] = true;
        pending.push_back(parent);
      }
    }
    return nodes;
  }

  const Dag& dag_;
  NodeFlags is_latent_;
};

void turn_evidence_into_causes(const Dag& dag, CausalQuestion& question, Context& context) {
  for (std::size_t place = 0; place < question.given.size();) {
    context.poll();
    CausalQuestion moved = question;
    moved.causes.push_back(question.given[place]);
    std::erase(moved.given, question.given[place]);
    const bool may_move = seeing_equals_doing(dag, moved, moved.causes.back());
    if (may_move) question = std::move(moved);
    place = may_move ? 0 : place + 1;
  }
}

}  // namespace

bool is_latent(const Network& network, VariableId id) {
  return network.variable(id).is_never_observed() && !network.node(id).statistics.counts.empty();
}

bool is_clustering(const Network& network) {
  const auto latent = [&](VariableId id) { return is_latent(network, id); };
  for (VariableId id = 0; id < network.size(); ++id) {
    if (!std::ranges::all_of(network.parents(id), latent) ||
        (!latent(id) && network.parents(id).empty()))
      return false;
  }
  return true;
}

bool seeing_equals_doing(const Dag& dag, const CausalQuestion& question, VariableId cause) {
  std::vector<VariableId> held = question.causes;
  std::erase(held, cause);
  const Dag cut = cut_arcs(dag, cause, held);
  held.insert(held.end(), question.given.begin(), question.given.end());
  return d_separated(cut, std::span(&cause, 1), question.outcomes, held);
}

bool is_identifiable(const Network& network, const Dag& dag, CausalQuestion question,
                     Context& context) {
  NodeFlags latent(dag.size());
  for (VariableId id = 0; id < dag.size(); ++id) latent[id] = is_latent(network, id);
  if (std::ranges::count(latent, true) == 0) return true;
  const auto is_named = [&](VariableId id) -> bool { return latent[id]; };
  if (std::ranges::any_of(question.causes, is_named)) return false;
  // What the intervention cannot reach keeps the distribution that any query gives it.
  const NodeFlags moved = descendants(dag, question.causes);
  if (std::ranges::none_of(question.observed(), [&](VariableId id) { return moved[id]; }))
    return true;
  if (std::ranges::any_of(question.observed(), is_named)) return false;

  turn_evidence_into_causes(dag, question, context);
  NodeFlags all = latent;
  all.flip();
  NodeFlags free = all;
  for (const VariableId cause : question.causes) free[cause] = false;
  NodeFlags outcomes(dag.size());
  for (const VariableId id : question.observed()) outcomes[id] = true;
  const LatentGraph graph(dag, latent);
  const NodeFlags relevant = graph.ancestors_within(outcomes, free);
  for (VariableId id = 0; id < dag.size(); ++id) {
    if (!relevant[id] || std::ranges::none_of(dag.parents(id), is_named)) continue;
    const NodeFlags district = graph.district_within(id, relevant);
    for (NodeFlags hull = all; hull != district;) {
      context.poll();
      NodeFlags narrower = graph.ancestors_within(district, graph.district_within(id, hull));
      if (narrower == hull) return false;
      hull = std::move(narrower);
    }
  }
  return true;
}

Error not_identifiable(const Network& network, const CausalQuestion& question) {
  return {
      ErrorKind::unsupported,
      fmt::format(
          "the effect of setting {} is not identified: other values of the hidden variables fit "
          "the rows as well, and give other answers",
          quote(network.variable(question.causes.front()).name)),
      "bn.causal_effect gives bounds, unless the evidence follows from the cause. If the common "
      "causes are in a table, adjust for them with bn.effect."};
}

}  // namespace bayes
