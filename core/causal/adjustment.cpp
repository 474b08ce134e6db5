#include "causal/adjustment.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "base/sort.hpp"
#include "causal/causal_graph.hpp"
#include "causal/soundness.hpp"
#include "graph/d_separation.hpp"

namespace bayes {
namespace {

using NodeSet = std::vector<VariableId>;

/// The moral graph of the ancestors of a cause and an effect, without the arcs that leave the
/// cause. Its minimal separators are the minimal back-door sets.
class BackDoorGraph {
 public:
  BackDoorGraph(const Network& network, VariableId cause, VariableId effect)
      : dag_(cut_arcs(network.dag(), cause)),
        cause_(cause),
        effect_(effect),
        barred_(descendants(network.dag(), std::span(&cause, 1))),
        relevant_(ancestors(dag_, std::array{cause, effect})) {
    barred_[effect] = true;
    for (VariableId id = 0; id < network.size(); ++id) {
      if (network.variable(id).is_hidden()) barred_[id] = true;
    }
  }

  /// The nodes that a separator leaves with the cause.
  std::vector<bool> cause_side(const NodeSet& separator) const {
    return flood(cause_, all_but(separator)).reached;
  }

  /// The minimal separator nearest to `side`, a connected set that holds the cause, if any.
  std::optional<NodeSet> separator_around(std::vector<bool> side) const {
    for (VariableId id = 0; id < dag_.size(); ++id) side[id] = side[id] || barred_[id];
    const Flood from_cause = flood(cause_, side);
    if (from_cause.reached[effect_]) return std::nullopt;
    return flood(effect_, all_but(from_cause.shore)).shore;
  }

 private:
  struct Flood {
    std::vector<bool> reached;
    /// The impassable nodes next to those reached, sorted.
    NodeSet shore;
  };

  std::vector<bool> all_but(const NodeSet& nodes) const {
    std::vector<bool> flags(dag_.size(), true);
    for (const VariableId id : nodes) flags[id] = false;
    return flags;
  }

  /// Searches the moral graph a family at a time, so that the edges between parents need not be
  /// made.
  Flood flood(VariableId start, const std::vector<bool>& passable) const {
    Flood flood{std::vector<bool>(dag_.size()), {}};
    std::vector<bool> touched(dag_.size());
    std::vector<bool> family_entered(dag_.size());
    NodeSet pending;
    const auto touch = [&](VariableId id) {
      if (!touched[id]) (passable[id] ? pending : flood.shore).push_back(id);
      touched[id] = true;
    };
    const auto enter_family = [&](VariableId child) {
      if (!relevant_[child] || family_entered[child]) return;
      family_entered[child] = true;
      touch(child);
      std::ranges::for_each(dag_.parents(child), touch);
    };
    for (touch(start); !pending.empty();) {
      const VariableId id = pending.back();
      pending.pop_back();
      flood.reached[id] = true;
      enter_family(id);
      std::ranges::for_each(dag_.children(id), enter_family);
    }
    std::ranges::sort(flood.shore);
    return flood;
  }

  Dag dag_;
  VariableId cause_;
  VariableId effect_;
  /// The nodes that no set may hold.
  std::vector<bool> barred_;
  std::vector<bool> relevant_;
};

/// Kloks and Kratsch: each minimal separator is reached by moving members to the cause's side.
std::vector<NodeSet> minimal_separators(const BackDoorGraph& graph, int size, Reservation& memory,
                                        Context& context) {
  constexpr std::size_t most_sets = 10'000;
  std::vector<NodeSet> found;
  std::set<NodeSet> known;
  const auto add_around = [&](std::vector<bool> side) {
    context.poll();
    const std::optional<NodeSet> separator = graph.separator_around(std::move(side));
    if (!separator || !known.insert(*separator).second) return;
    if (found.size() == most_sets) {
      throw Error(ErrorKind::limit_exceeded,
                  fmt::format("there are more than {} minimal adjustment sets", most_sets),
                  "The parents of the cause always block every back-door path, and "
                  "bn.causal_effect needs no set.");
    }
    memory.resize(memory.bytes() + 2.0 * separator->size() * sizeof(VariableId),
                  "the adjustment sets");
    found.push_back(*separator);
  };
  add_around(std::vector<bool>(size));
  for (std::size_t next = 0; next < found.size(); ++next) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `found` grows meanwhile.
    const NodeSet separator = found[next];
    for (const VariableId moved : separator) {
      std::vector<bool> side = graph.cause_side(separator);
      side[moved] = true;
      add_around(std::move(side));
    }
  }
  return found;
}

/// Without an undecided first step, a set that serves one of the equivalent graphs serves all.
void require_decided(const Model& model, VariableId cause, VariableId effect, Context& context) {
  require_distinct(model.network, cause, effect);
  if (const auto edge = undecided_first_step(causal_graph(model, context), std::span(&cause, 1),
                                             std::span(&effect, 1), context)) {
    throw undecided_direction(model.network, *edge);
  }
}

/// -1 for a variable that has none.
std::vector<int> tiers_of(const Model& model) {
  std::vector<int> tiers(model.network.size(), -1);
  for (int tier = 0; tier < std::ssize(model.provenance.tiers); ++tier) {
    for (const std::string& name : model.provenance.tiers[tier]) {
      if (const auto id = model.network.names().find_exact(name)) tiers[*id] = tier;
    }
  }
  return tiers;
}

bool is_back_door_set(const Dag& graph, VariableId cause, VariableId effect, const NodeSet& set) {
  const std::vector<bool> moved = descendants(graph, {&cause, 1});
  return std::ranges::none_of(set, [&](VariableId id) { return moved[id]; }) &&
         d_separated(cut_arcs(graph, cause), {&cause, 1}, {&effect, 1}, set);
}

}  // namespace

NodeSet full_adjustment_set(const Model& model, VariableId cause, VariableId effect,
                            Context& context) {
  const Network& network = model.network;
  require_decided(model, cause, effect, context);
  const Dag doubted = with_omitted_parents(model, cause, effect);
  const std::vector<bool> relevant = ancestors(doubted, std::array{cause, effect});
  const std::vector<bool> moved = descendants(doubted, std::array{cause, effect});
  // A search misses weak arcs. So the tiers decide where they can: an earlier one may confound, and
  // a later one may carry the effect.
  const std::vector<int> tiers = tiers_of(model);
  for (const bool takes_earlier_tiers : {true, false}) {
    NodeSet set;
    for (VariableId id = 0; id < network.size(); ++id) {
      const int lead = tiers[id] < 0 || tiers[cause] < 0 ? 0 : tiers[cause] - tiers[id];
      if ((relevant[id] || (takes_earlier_tiers && lead > 0)) && lead >= 0 && !moved[id] &&
          !network.variable(id).is_never_observed())
        set.push_back(id);
    }
    if (is_back_door_set(doubted, cause, effect, set)) return set;
  }
  const std::string cause_name = quote(network.variable(cause).name);
  const std::string effect_name = quote(network.variable(effect).name);
  throw Error(
      ErrorKind::unsupported,
      network.dag().has_path(effect, cause)
          ? fmt::format("in the model, {} is a cause of {} and not its outcome", effect_name,
                        cause_name)
      : doubted.arcs() == network.dag().arcs()
          ? fmt::format("in the model, a hidden variable confounds {} and {}", cause_name,
                        effect_name)
          : fmt::format(
                "the rows contradict the model's graph around {} and {}, and it does not say which "
                "columns come first",
                cause_name, effect_name),
      "Name the confounders in adjust, or learn the model with tiers.");
}

std::vector<NodeSet> adjustment_sets(const Model& model, VariableId cause, VariableId effect,
                                     Context& context) {
  const Network& network = model.network;
  require_decided(model, cause, effect, context);
  Reservation memory(context.memory());
  std::vector<NodeSet> sets =
      minimal_separators(BackDoorGraph(network, cause, effect), network.size(), memory, context);

  const Dag doubted = with_omitted_parents(model, cause, effect);
  if (doubted.arcs() != network.dag().arcs()) {
    for (const NodeSet& set : sets) {
      context.poll();
      if (!is_back_door_set(doubted, cause, effect, set))
        throw unsound_adjustment(model, cause, effect);
    }
  }

  const auto by_name = [&](VariableId left, VariableId right) {
    return network.variable(left).name < network.variable(right).name;
  };
  for (NodeSet& set : sets) {
    context.poll();
    std::ranges::sort(set, by_name);
  }
  cancellable_sort(
      sets,
      [&](const NodeSet& left, const NodeSet& right) {
        if (left.size() != right.size()) return left.size() < right.size();
        return std::ranges::lexicographical_compare(left, right, by_name);
      },
      context);
  return sets;
}

}  // namespace bayes
