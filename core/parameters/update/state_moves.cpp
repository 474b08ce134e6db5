#include "parameters/update/state_moves.hpp"

namespace bayes {

namespace {

/// Calls `visit(parents, child, share)` for each combination that a combination of old states turns
/// into.
class CombinationMover {
 public:
  explicit CombinationMover(std::span<const StateMoves> moves)
      : moves_(moves), old_(moves.size()), chosen_(moves.size()), moved_(moves.size()) {
    choices_.parent_states.resize(moves.size());
  }

  template <class Visit>
  void move(std::span<const State> parents, State child, Visit visit) {
    std::ranges::copy(parents, old_.begin());
    old_.back() = child;
    for (std::size_t member = 0; member < old_.size(); ++member) {
      choices_.parent_states[member] = static_cast<int>(moves_[member][old_[member]].size());
    }
    do {
      double share = 1;
      for (std::size_t member = 0; member < old_.size(); ++member) {
        const StateShare& part = moves_[member][old_[member]][chosen_[member]];
        moved_[member] = part.state;
        share *= part.share;
      }
      visit(std::span<const State>(moved_).first(parents.size()), moved_.back(), share);
    } while (choices_.advance(chosen_));
  }

 private:
  std::span<const StateMoves> moves_;
  FamilyShape choices_;
  std::vector<State> old_;
  std::vector<State> chosen_;
  std::vector<State> moved_;
};

}  // namespace

StateMoves moves_to(std::span<const State> states) {
  StateMoves moves;
  for (const State state : states) moves.push_back({{state}});
  return moves;
}

std::vector<double> move_states(std::span<const double> cells, const FamilyShape& from,
                                const FamilyShape& to, std::span<const StateMoves> moves,
                                Context& context) {
  std::vector<double> moved(static_cast<std::size_t>(to.cells()));
  CombinationMover mover(moves);
  for_each_cell(cells, from, context, [&](auto old_parents, State old_child, double value) {
    mover.move(old_parents, old_child, [&](auto parents, State child, double share) {
      moved[to.configuration_of(parents) * to.states + child] += share * value;
    });
  });
  return moved;
}

FamilyCombinations move_states(const FamilyCombinations& rows, std::span<const StateMoves> moves,
                               Context& context) {
  FamilyCombinations moved(moves.size(), context.memory());
  CombinationMover mover(moves);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    mover.move(rows.parents(row), rows.child(row), [&](auto parents, State child, double share) {
      context.poll();
      if (share > 0) moved.add(parents, child, share * rows.weight(row), rows.design_effect(row));
    });
  }
  return moved;
}

}  // namespace bayes
