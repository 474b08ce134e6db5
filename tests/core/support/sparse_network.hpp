#pragma once

#include <vector>

#include "base/random.hpp"
#include "model/network.hpp"

namespace bayes::testing {

/// A variable of `sparse_network`, whose parents come before it.
struct NodeOutline {
  int states;
  std::vector<VariableId> parents{};
  /// With 0 it has a table. Else it is sparse, and nine in ten of its configurations list up to
  /// this many cells.
  int listed = 0;
};

/// A network of a given shape with random, positive probabilities, named like `random_network`'s.
Network sparse_network(const std::vector<NodeOutline>& outline, Random& random);

/// The same network with each sparse table multiplied out.
Network with_full_tables(const Network& network);

}  // namespace bayes::testing
