#include "structure/moving_class.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <utility>

#include "base/random.hpp"
#include "graph/equivalence.hpp"

namespace bayes {

MovingClass::MovingClass(const Dag& member, Context& context)
    : context_(context), graph_(member.size()), member_(member.size()), compelled_(member.size()) {
  for (VariableId child = 0; child < member.size(); ++child) {
    set_parents(child, sorted_parents(member, child));
  }
  relabel();
}

std::vector<Arc> MovingClass::apply(const ClassMove& move) {
  replaced_.clear();
  std::vector<VariableId> first = move.clique;
  if (graph_.has_edge(move.tail, move.head)) first.push_back(move.tail);
  first.push_back(move.head);
  lead_component(first);
  const ParentSet parents = member_.parents(move.head);
  if (move.kind == ClassMove::Kind::reversal) {
    lead_component({move.tail});
    set_parents(move.tail, without_parent(member_.parents(move.tail), move.head));
  }
  set_parents(move.head, move.kind == ClassMove::Kind::removal ? without_parent(parents, move.tail)
                                                               : with_parent(parents, move.tail));
  return relabel();
}

void MovingClass::undo() {
  for (const auto& [child, parents] : std::exchange(replaced_, {})) set_parents(child, parents);
  relabel();
}

/// Takes over any arc that points the other way; the caller also sets the parents of that end.
void MovingClass::set_parents(VariableId child, const ParentSet& parents) {
  context_.poll();
  const ParentSet before = member_.parents(child);
  if (parents == before) return;
  replaced_.try_emplace(child, before);
  for (const VariableId parent : before) member_.disconnect(parent, child);
  for (const VariableId parent : parents) {
    if (member_.has_arc(child, parent)) {
      replaced_.try_emplace(parent, member_.parents(parent));
      member_.disconnect(child, parent);
    }
    member_.add_arc(parent, child);
  }
}

/// Redirects the member's arcs within one chain component so that the clique `first` comes first.
/// Maximum cardinality search does that without a new collider, since the component is chordal.
void MovingClass::lead_component(const std::vector<VariableId>& first) {
  const auto is_leading = [&](VariableId parent) {
    return graph_.has_arc(parent, first.back()) || has_parent(first, parent);
  };
  const ParentSet& current = member_.parents(first.back());
  if (current.size() + 1 == graph_.parents(first.back()).size() + first.size() &&
      std::ranges::all_of(current, is_leading)) {
    return;
  }
  constexpr int placed = -1;
  std::vector<int> placed_neighbors(graph_.size());
  std::priority_queue<std::pair<int, VariableId>> waiting;
  const auto place = [&](VariableId node) {
    ParentSet parents = graph_.parents(node);
    for (const VariableId neighbor : graph_.neighbors(node)) {
      if (placed_neighbors[neighbor] == placed) {
        parents.push_back(neighbor);
      } else {
        waiting.emplace(++placed_neighbors[neighbor], neighbor);
      }
    }
    placed_neighbors[node] = placed;
    std::ranges::sort(parents);
    set_parents(node, parents);
  };
  for (const VariableId node : first) place(node);
  while (!waiting.empty()) {
    const VariableId node = waiting.top().second;
    waiting.pop();
    if (placed_neighbors[node] != placed) place(node);
  }
}

std::vector<Arc> MovingClass::relabel() {
  std::vector<Arc> pairs;
  std::set<VariableId> pending;
  const auto list_pairs = [&](VariableId child, const ParentSet& parents) {
    for (const VariableId id : parents) pairs.push_back({std::min(id, child), std::max(id, child)});
  };
  const auto wake_children = [&](VariableId node) {
    pending.insert(member_.children(node).begin(), member_.children(node).end());
  };
  for (const auto& [child, before] : replaced_) {
    list_pairs(child, before);
    list_pairs(child, member_.parents(child));
    pending.insert(child);
    wake_children(child);
  }
  while (!pending.empty()) {
    context_.poll();
    const VariableId child = pending.extract(pending.begin()).value();
    ParentSet compelled = compelled_parents(member_, child, compelled_);
    if (compelled == compelled_[child]) continue;
    compelled_[child] = std::move(compelled);
    list_pairs(child, member_.parents(child));
    wake_children(child);
  }
  std::erase_if(pairs, [&](Arc pair) { return !update_link(pair); });
  return pairs;
}

/// Whether the graph's link between the pair, lower node first, had to change.
bool MovingClass::update_link(Arc pair) {
  const auto [low, high] = pair;
  const bool forward = has_parent(compelled_[high], low);
  const bool backward = has_parent(compelled_[low], high);
  const bool edge = !forward && !backward && member_.adjacent(low, high);
  const int after = (forward ? 1 : 0) + (backward ? 2 : 0) + (edge ? 3 : 0);
  const int before = (graph_.has_arc(low, high) ? 1 : 0) + (graph_.has_arc(high, low) ? 2 : 0) +
                     (graph_.has_edge(low, high) ? 3 : 0);
  if (before == after) return false;
  const std::uint64_t key = (static_cast<std::uint64_t>(low) * graph_.size() + high) * 4;
  fingerprint_ ^= scramble(key + before) ^ scramble(key + after);
  graph_.disconnect(low, high);
  if (forward) graph_.add_arc(low, high);
  if (backward) graph_.add_arc(high, low);
  if (edge) graph_.add_edge(low, high);
  return true;
}

}  // namespace bayes
