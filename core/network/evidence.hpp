#pragma once

#include <vector>

#include "base/variable.hpp"

namespace bayes {

/// Soft evidence: a finite, non-negative weight per state. Sets and ranges take this form too.
struct Likelihood {
  VariableId variable;
  std::vector<double> weights;
};

struct Evidence {
  explicit Evidence(int variables) : states(variables, unobserved) {}

  /// One per variable of the network.
  std::vector<State> states;
  /// At most one per variable, and none on an observed one.
  std::vector<Likelihood> likelihoods;
};

}  // namespace bayes
