#pragma once

#include <vector>

#include "parameters/update/state_moves.hpp"

namespace bayes {

/// A model's variable under other states. It still describes only the model's own rows.
struct MovedVariable {
  Variable variable;
  /// From the model's states to the present ones.
  StateMoves moves;
  /// The weight of the model's rows in each of the present states.
  std::vector<double> weights;

  /// A variable whose states have not changed yet.
  static MovedVariable unmoved(const Variable& variable, std::vector<double> weights);

  /// `next` leads from the present states to those of `changed`.
  void move(Variable changed, const StateMoves& next);
};

}  // namespace bayes
