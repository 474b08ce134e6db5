#pragma once

#include <vector>

#include "model/evidence.hpp"

namespace bayes {

/// A row's evidence, and what its values say beyond their states.
struct ObservedRow {
  explicit ObservedRow(int variables) : evidence(variables), pooled_values(variables, unobserved) {
    evidence.numbers.assign(variables, Evidence::no_number);
  }

  Evidence evidence;
  /// Per variable in its pooled state, `Match::pooled_value`.
  std::vector<int> pooled_values;
  /// The variables whose value training never saw. They are unobserved.
  std::vector<VariableId> unseen;

  /// A number that training never saw, and that has the state of its nearest neighbour.
  struct NearValue {
    VariableId variable;
    /// `StateMatcher::steps_from_neighbour`.
    double steps;
  };
  std::vector<NearValue> near;
};

}  // namespace bayes
