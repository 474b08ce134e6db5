#include "structure/likely_parents.hpp"

#include <algorithm>
#include <numeric>

#include "structure/arc_moves.hpp"

namespace bayes {
namespace {

std::vector<VariableId> best_additions(const SearchProblem& problem, VariableId child,
                                       const ParentSet& parents, std::size_t count) {
  std::vector<VariableId> addable = addable_parents(problem, child, parents);
  if (addable.size() <= count) return addable;
  std::vector<double> scores(addable.size());
  problem.scorer.score_additions(child, parents, addable, scores);
  std::vector<int> ranks(addable.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::nth_element(
      ranks, ranks.begin() + static_cast<int>(count), [&](int left, int right) {
        return std::pair(-scores[left], left) < std::pair(-scores[right], right);
      });
  std::vector<VariableId> best(count);
  for (std::size_t rank = 0; rank < count; ++rank) best[rank] = addable[ranks[rank]];
  return best;
}

/// Appends the variable's parents, grandparents and spouses, and its siblings unless they are many.
void add_relatives(const Dag& dag, VariableId variable, std::vector<VariableId>& relatives) {
  constexpr std::size_t most_siblings = 8;
  const auto add = [&](const std::vector<VariableId>& more) {
    relatives.insert(relatives.end(), more.begin(), more.end());
  };
  add(dag.parents(variable));
  for (const VariableId child : dag.children(variable)) add(dag.parents(child));
  for (const VariableId parent : dag.parents(variable)) {
    add(dag.parents(parent));
    if (dag.children(parent).size() <= most_siblings) add(dag.children(parent));
  }
}

}  // namespace

void add_likely_parents(const SearchProblem& problem, const Dag& dag, int count,
                        CandidateLists& lists, Context& context) {
  CandidateLists related(dag.size());
  context.parallel_for(related.size(), [&](std::size_t index, int /*worker*/) {
    const auto variable = static_cast<VariableId>(index);
    related[variable] = best_additions(problem, variable, sorted_parents(dag, variable), count);
    add_relatives(dag, variable, related[variable]);
  });

  lists.resize(dag.size());
  for (VariableId variable = 0; variable < dag.size(); ++variable) {
    context.poll();
    for (const VariableId other : related[variable]) {
      if (problem.constraints.allows(other, variable)) lists[variable].push_back(other);
      if (problem.constraints.allows(variable, other)) lists[other].push_back(variable);
    }
  }
  for (auto& list : lists) {
    context.poll();
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
}

CandidateLists likely_parents(const SearchProblem& problem, int count, Context& context) {
  CandidateLists lists;
  const Dag bare = problem.constraints.required_graph(problem.start.size());
  add_likely_parents(problem, bare, count, lists, context);
  if (problem.start.arcs() != bare.arcs()) {
    add_likely_parents(problem, problem.start, count, lists, context);
  }
  return lists;
}

}  // namespace bayes
