#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/random.hpp"
#include "score/parent_set.hpp"
#include "structure/search.hpp"

namespace bayes {

struct Move {
  enum class Kind : std::uint8_t { add, remove, reverse };

  Kind kind;
  Arc arc;
};

void apply_move(const Move& move, Dag& dag);

/// The variables that may be added to a family, ascending; cycles and `max_parents` aside.
std::vector<VariableId> addable_parents(const SearchProblem& problem, VariableId child,
                                        std::span<const VariableId> parents);

/// Whether the constraints and the candidates admit the move; it may yet close a cycle.
bool is_admitted(const SearchProblem& problem, const Dag& dag, const Move& move);
/// `dag` is as before when this returns.
bool closes_cycle(Dag& dag, const Move& move);

/// Removes or reverses an arc into a random child, or adds one; nothing when the draw is not
/// admitted.
std::optional<Move> propose_move(const SearchProblem& problem, const Dag& dag, Random& random);

/// Makes up to `moves` random legal moves.
void mutate(const SearchProblem& problem, int moves, Dag& dag, Random& random, Context& context);

}  // namespace bayes
