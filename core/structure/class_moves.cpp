#include "structure/class_moves.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "graph/equivalence.hpp"

namespace bayes {
namespace {

constexpr std::size_t max_neighbor_cliques = 1 << 17;

/// The nodes of a path from the move's head to its tail along arcs and edges that avoids the
/// clique, or none. A reversal's own arc does not count, nor a path through the tail's neighbours.
std::vector<VariableId> returning_path(const Pdag& graph, const ClassMove& move) {
  constexpr VariableId unreached = -1;
  std::vector<VariableId> previous(graph.size(), unreached);
  for (const VariableId node : move.clique) previous[node] = node;
  if (move.kind == ClassMove::Kind::reversal) {
    for (const VariableId node : graph.neighbors(move.tail)) previous[node] = node;
  }
  previous[move.head] = move.head;
  std::vector<VariableId> queue{move.head};
  for (std::size_t next = 0; next < queue.size() && previous[move.tail] == unreached; ++next) {
    const VariableId node = queue[next];
    for (const auto* successors : {&graph.children(node), &graph.neighbors(node)}) {
      for (const VariableId successor : *successors) {
        if (previous[successor] != unreached) continue;
        if (node == move.head && successor == move.tail) continue;
        previous[successor] = node;
        queue.push_back(successor);
      }
    }
  }
  std::vector<VariableId> path;
  if (previous[move.tail] == unreached) return path;
  for (VariableId node = move.tail; node != move.head; node = previous[node]) path.push_back(node);
  return path;
}

}  // namespace

std::vector<std::vector<VariableId>> neighbor_cliques(const Pdag& graph, VariableId node,
                                                      int largest, Context& context) {
  if (largest < 0) return {};
  std::vector<std::vector<VariableId>> cliques(1);
  for (std::size_t next = 0; next < cliques.size() && std::ssize(cliques[next]) < largest; ++next) {
    context.poll();
    const std::vector<VariableId> base = cliques[next];
    // In a CPDAG, adjacent neighbours of one node are joined by an edge and never by an arc, so the
    // shorter of the two lists of neighbours holds every candidate.
    const bool fewer =
        !base.empty() && graph.neighbors(base.back()).size() < graph.neighbors(node).size();
    for (const VariableId added : graph.neighbors(fewer ? base.back() : node)) {
      const auto joined = [&](VariableId member) { return graph.adjacent(member, added); };
      if (!base.empty() && added < base.back()) continue;
      if (!graph.has_edge(node, added) || !std::ranges::all_of(base, joined)) continue;
      cliques.push_back(base);
      cliques.back().push_back(added);
    }
    if (cliques.size() > max_neighbor_cliques) {
      throw Error(ErrorKind::limit_exceeded,
                  fmt::format("the graph is too dense for ges: a variable has over {} sets of "
                              "possible parents",
                              max_neighbor_cliques),
                  "Set max_parents, or choose another algorithm.");
    }
  }
  return cliques;
}

std::vector<VariableId> obstacles(const Pdag& graph, const ClassMove& move) {
  for (const VariableId neighbor : graph.neighbors(move.head)) {
    if (graph.adjacent(neighbor, move.tail) && !std::ranges::binary_search(move.clique, neighbor)) {
      return {move.tail};
    }
  }
  return returning_path(graph, move);
}

std::optional<Dag> admissible_member(const Pdag& graph, const Constraints& constraints,
                                     Context& context) {
  for (const Arc& arc : graph.arcs()) {
    if (!constraints.allows(arc.parent, arc.child)) return std::nullopt;
  }
  Pdag directed = graph;
  for (auto [tail, head] : graph.edges()) {
    if (!constraints.allows(tail, head)) std::swap(tail, head);
    if (!constraints.allows(head, tail)) directed.orient(tail, head);
  }
  std::optional<Dag> member = consistent_extension(directed, context);
  // The edges that the constraints directed may form a new collider, which leaves the class.
  if (member && equivalence_class(*member, context) != graph) return std::nullopt;
  return member;
}

}  // namespace bayes
