#include "structure/arc_moves.hpp"

#include <algorithm>
#include <numeric>

namespace bayes {
namespace {

bool may_gain_parent(const SearchProblem& problem, const Dag& dag, VariableId parent,
                     VariableId child) {
  return problem.constraints.allows(parent, child) &&
         std::ssize(dag.parents(child)) < problem.constraints.max_parents() &&
         (problem.candidates == nullptr ||
          std::ranges::binary_search((*problem.candidates)[child], parent));
}

}  // namespace

void apply_move(const Move& move, Dag& dag) {
  const auto [parent, child] = move.arc;
  if (move.kind == Move::Kind::add) return dag.add_arc(parent, child);
  dag.remove_arc(parent, child);
  if (move.kind == Move::Kind::reverse) dag.add_arc(child, parent);
}

std::vector<VariableId> addable_parents(const SearchProblem& problem, VariableId child,
                                        std::span<const VariableId> parents) {
  std::vector<VariableId> addable;
  if (problem.candidates != nullptr) {
    addable = (*problem.candidates)[child];
  } else {
    addable.resize(problem.scorer.size());
    std::iota(addable.begin(), addable.end(), 0);
  }
  std::erase_if(addable, [&](VariableId parent) {
    return !problem.constraints.allows(parent, child) || has_parent(parents, parent);
  });
  return addable;
}

bool is_admitted(const SearchProblem& problem, const Dag& dag, const Move& move) {
  const auto [parent, child] = move.arc;
  if (move.kind == Move::Kind::add) {
    return !dag.adjacent(parent, child) && may_gain_parent(problem, dag, parent, child);
  }
  if (move.kind == Move::Kind::remove) return !problem.constraints.is_required(parent, child);
  return may_gain_parent(problem, dag, child, parent);
}

bool closes_cycle(Dag& dag, const Move& move) {
  const auto [parent, child] = move.arc;
  if (move.kind != Move::Kind::reverse) {
    return move.kind == Move::Kind::add && dag.has_path(child, parent);
  }
  dag.remove_arc(parent, child);
  const bool closes = dag.has_path(parent, child);
  dag.add_arc(parent, child);
  return closes;
}

std::optional<Move> propose_move(const SearchProblem& problem, const Dag& dag, Random& random) {
  const VariableId child = random.below(dag.size());
  Move move{static_cast<Move::Kind>(random.below(3)), {random.below(dag.size()), child}};
  if (move.kind != Move::Kind::add || problem.candidates != nullptr) {
    const auto& pool =
        move.kind == Move::Kind::add ? (*problem.candidates)[child] : dag.parents(child);
    if (pool.empty()) return std::nullopt;
    move.arc.parent = pool[random.below(pool.size())];
  }
  return is_admitted(problem, dag, move) ? std::optional(move) : std::nullopt;
}

void mutate(const SearchProblem& problem, int moves, Dag& dag, Random& random, Context& context) {
  for (std::int64_t draws = std::int64_t{10} * moves; draws > 0 && moves > 0; --draws) {
    context.poll();
    const std::optional<Move> move = propose_move(problem, dag, random);
    if (!move || closes_cycle(dag, *move)) continue;
    apply_move(*move, dag);
    --moves;
  }
}

}  // namespace bayes
