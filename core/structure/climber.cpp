#include "structure/climber.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace bayes {
namespace {

constexpr double unknown_ceiling = std::numeric_limits<double>::infinity();

}  // namespace

Climber::Climber(const SearchProblem& problem, Context& context)
    : problem_(problem),
      context_(context),
      memory_(context.reserve(problem.scorer.size() / 8.0 * problem.scorer.size(), "ancestors")),
      cache_(problem, context),
      tables_(problem.scorer.size()),
      ancestors_(problem.scorer.size(), boost::dynamic_bitset<>(problem.scorer.size())) {
  jump_to(problem.start);
}

double Climber::score() const {
  double total = 0;
  for (const auto& table : tables_) total += table->score;
  return total;
}

void Climber::jump_to(const Dag& dag) {
  dag_ = dag;
  std::vector<VariableId> all(dag.size());
  std::iota(all.begin(), all.end(), 0);
  cache_.fetch(dag_, all, tables_);
  find_ancestors();
}

void Climber::apply(const Move& move) {
  apply_move(move, dag_);
  const VariableId changed[] = {move.arc.child, move.arc.parent};
  cache_.fetch(dag_, std::span(changed, move.kind == Move::Kind::reverse ? 2 : 1), tables_);
  if (move.kind != Move::Kind::add) return find_ancestors();
  add_ancestors(move.arc);
  ceilings_[move.arc.child] = unknown_ceiling;
  for (const VariableId child : dag_.children(move.arc.child)) ceilings_[child] = unknown_ceiling;
}

void Climber::climb() {
  double first_gain = 0;
  while (true) {
    std::optional<ScoredMove> best;
    const double tolerance = problem_.scorer.tolerance();
    for (VariableId child = 0; child < dag_.size(); ++child) {
      const double floor = (best ? best->gain : 0) + tolerance;
      if (ceilings_[child] <= floor) continue;
      const auto move = best_move_into(child, 0, nullptr);
      ceilings_[child] = move ? move->gain : 0;
      if (ceilings_[child] > floor) best = move;
    }
    if (!best) return;
    first_gain = std::max(first_gain, best->gain);
    context_.progress("hill climbing", 1 - std::log1p(best->gain) / std::log1p(first_gain));
    apply(best->move);
  }
}

std::optional<ScoredMove> Climber::best_move(const MoveFilter& admits, VariableId first) const {
  std::optional<ScoredMove> best;
  for (int step = 0; step < dag_.size(); ++step) {
    const double floor = best ? best->gain : -unknown_ceiling;
    if (auto move = best_move_into((first + step) % dag_.size(), floor, admits)) best = move;
  }
  return best;
}

std::optional<ScoredMove> Climber::best_move_into(VariableId child, double floor,
                                                  const MoveFilter& admits) const {
  const GainTable& table = *tables_[child];
  const double tolerance = problem_.scorer.tolerance();
  std::optional<ScoredMove> best;
  const auto offer = [&](Move::Kind kind, VariableId parent, double gain) {
    if (!(gain > floor + tolerance)) return;
    const ScoredMove move{{kind, {parent, child}}, gain};
    if (kind == Move::Kind::add && ancestors_[parent][child]) return;
    if (kind == Move::Kind::reverse && !can_reverse(move.move.arc)) return;
    if (admits && !admits(move)) return;
    best = move;
    floor = gain;
  };

  for (const VariableId parent : table.parents) {
    offer(Move::Kind::remove, parent, table.gains[parent]);
    offer(Move::Kind::reverse, parent, table.gains[parent] + tables_[parent]->gains[child]);
  }
  for (const VariableId parent : table.leaders) {
    if (table.gains[parent] <= floor + tolerance) return best;
    offer(Move::Kind::add, parent, table.gains[parent]);
  }
  if (table.leaders.empty()) return best;
  context_.poll();
  for (VariableId parent = 0; parent < dag_.size(); ++parent) {
    if (table.gains[parent] > floor && !has_parent(table.parents, parent)) {
      offer(Move::Kind::add, parent, table.gains[parent]);
    }
  }
  return best;
}

bool Climber::can_reverse(const Arc& arc) const {
  return std::ranges::none_of(dag_.parents(arc.child),
                              [&](VariableId other) { return ancestors_[other][arc.parent]; });
}

void Climber::find_ancestors() {
  for (const VariableId child : dag_.topological_order()) {
    context_.poll();
    ancestors_[child].reset();
    for (const VariableId parent : dag_.parents(child)) {
      ancestors_[child] |= ancestors_[parent];
      ancestors_[child].set(parent);
    }
  }
  ceilings_.assign(dag_.size(), unknown_ceiling);
}

void Climber::add_ancestors(const Arc& arc) {
  for (std::vector<VariableId> pending{arc.child}; !pending.empty();) {
    const VariableId node = pending.back();
    pending.pop_back();
    if (ancestors_[node].test_set(arc.parent)) continue;
    ancestors_[node] |= ancestors_[arc.parent];
    pending.insert(pending.end(), dag_.children(node).begin(), dag_.children(node).end());
  }
}

}  // namespace bayes
