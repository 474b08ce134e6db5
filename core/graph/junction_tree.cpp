#include "graph/junction_tree.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "graph/triangulation.hpp"

namespace bayes {
namespace {

/// The maximal cliques of the graph that eliminating in `order` fills in.
Lists<int> maximal_cliques(const Hypergraph& graph, std::span<const int> order, Reservation& memory,
                           Context& context) {
  const int count = static_cast<int>(order.size());
  std::vector<int> positions(count);
  for (int position = 0; position < count; ++position) positions[order[position]] = position;

  // Each set of adjacent variables waits, sorted from last to first, for its first one's turn.
  struct Waiting {
    std::vector<int> positions;
    bool in_earlier_clique;
  };
  std::vector<std::vector<Waiting>> buckets(count);
  for (int index = 0; index < graph.scopes.size(); ++index) {
    std::vector<int> scope;
    for (const int variable : graph.scopes[index]) scope.push_back(positions[variable]);
    std::sort(scope.rbegin(), scope.rend());
    const int first = scope.back();
    buckets[first].push_back({std::move(scope), false});
  }

  Lists<int> cliques;
  for (std::vector<Waiting>& bucket : buckets) {
    std::vector<int> clique;
    std::size_t largest_known = 0;
    for (const Waiting& waiting : std::exchange(bucket, {})) {
      std::vector<int> joined;
      std::set_union(clique.begin(), clique.end(), waiting.positions.begin(),
                     waiting.positions.end(), std::back_inserter(joined), std::greater());
      clique = std::move(joined);
      if (waiting.in_earlier_clique)
        largest_known = std::max(largest_known, waiting.positions.size());
      context.poll();
    }
    if (clique.size() > largest_known) {
      memory.resize(24.0 * static_cast<double>(cliques.items().size() + clique.size()),
                    "a junction tree");
      for (const int position : clique) cliques.push(order[position]);
      std::ranges::sort(cliques.open());
      cliques.close();
    }
    clique.pop_back();
    if (clique.empty()) continue;
    const int first = clique.back();
    buckets[first].push_back({std::move(clique), true});
  }
  return cliques;
}

/// Tarjan and Yannakakis's maximum cardinality search on cliques: the next is always one with the
/// most numbered variables, and its parent is the clique that numbered the last of those.
std::vector<Clique> join_cliques(const Lists<int>& cliques, std::span<const int> states,
                                 Context& context) {
  const Lists<int> holders = invert(cliques, static_cast<int>(states.size()));
  std::vector<int> numbered_by(states.size(), -1);
  std::vector<int> cardinalities(cliques.size(), 0);
  std::vector<bool> joined(cliques.size(), false);
  std::priority_queue<std::pair<int, int>> queue;
  for (int index = 0; index < cliques.size(); ++index) queue.emplace(0, index);

  std::vector<Clique> tree;
  while (std::ssize(tree) < cliques.size()) {
    context.poll();
    const int index = queue.top().second;
    queue.pop();
    if (joined[index]) continue;
    joined[index] = true;
    Clique clique{.cells = 1};
    for (const VariableId variable : cliques[index]) {
      clique.variables.push_back(variable);
      clique.cells *= states[variable];
      if (numbered_by[variable] >= 0) {
        clique.separator.push_back(variable);
        clique.parent = std::max(clique.parent, numbered_by[variable]);
        continue;
      }
      numbered_by[variable] = static_cast<int>(tree.size());
      for (const int holder : holders[variable]) {
        if (!joined[holder]) queue.emplace(++cardinalities[holder], holder);
      }
    }
    tree.push_back(std::move(clique));
  }
  return tree;
}

}  // namespace

std::vector<Clique> junction_tree(const Dag& dag, std::span<const int> states, Context& context) {
  const Hypergraph graph = moralize(dag, states);
  const Elimination elimination =
      search_elimination(graph, {.attempts = 60, .work_per_cell = 10}, context);
  Reservation memory(context.memory());
  return join_cliques(maximal_cliques(graph, elimination.order, memory, context), states, context);
}

}  // namespace bayes
