#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <boost/dynamic_bitset.hpp>

#include "structure/arc_moves.hpp"
#include "structure/gain_tables.hpp"

namespace bayes {

struct ScoredMove {
  Move move;
  double gain = 0;
};

/// A graph that knows the gain of each legal move. A move rescores only the families it changes.
class Climber {
 public:
  using MoveFilter = std::function<bool(const ScoredMove&)>;

  /// Stands at `problem.start`.
  Climber(const SearchProblem& problem, Context& context);

  const Dag& dag() const { return dag_; }
  double score() const;

  void jump_to(const Dag& dag);
  void apply(const Move& move);
  /// Takes the best move until none gains.
  void climb();
  /// The best move that `admits`, even a losing one. Ties go to the first child from `first` on.
  std::optional<ScoredMove> best_move(const MoveFilter& admits, VariableId first) const;

 private:
  /// The best legal move on an arc into `child`, if it gains more than `floor`.
  std::optional<ScoredMove> best_move_into(VariableId child, double floor,
                                           const MoveFilter& admits) const;
  bool can_reverse(const Arc& arc) const;
  void find_ancestors();
  void add_ancestors(const Arc& arc);

  const SearchProblem& problem_;
  Context& context_;
  Reservation memory_;
  GainTables cache_;
  Dag dag_;
  std::vector<GainTables::Pointer> tables_;
  std::vector<boost::dynamic_bitset<>> ancestors_;
  /// No move into a child gains more. Adding an arc elsewhere only rules moves out.
  std::vector<double> ceilings_;
};

}  // namespace bayes
