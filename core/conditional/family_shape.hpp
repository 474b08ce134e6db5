#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "schema/domain.hpp"

namespace bayes {

/// The state counts of a family: a child and its parents. A configuration is one state of each
/// parent; configurations are numbered with the last parent varying fastest.
struct FamilyShape {
  std::vector<int> parent_states;
  int states = 0;

  /// Doubles, because compact distributions have more than an integer holds.
  double configurations() const;
  double cells() const { return configurations() * states; }

  std::size_t configuration_of(std::span<const State> parents) const;
  /// The reverse of `configuration_of`.
  void states_of(std::size_t configuration, std::span<State> parents) const;
  /// Steps to the next configuration; false after the last, with all states back at 0.
  bool advance(std::span<State> parents) const;
};

}  // namespace bayes
