#pragma once

#include <vector>

#include "score/independence.hpp"
#include "structure/learn_structure.hpp"

namespace bayes {

/// `first` -> `middle` <- `second`, where the ends are not adjacent.
struct Collider {
  VariableId first;
  VariableId middle;
  VariableId second;
  /// Of two colliders that contradict each other, the more confident stands.
  double confidence = 0;
};

/// Directs the edges of `skeleton`: by the constraints, then by the colliders that agree with what
/// is directed so far, then by Meek's rules. Where the constraints leave no other way, an edge
/// goes: one that must close a cycle, or the weakest into a variable with too many parents.
LearnedStructure orient_skeleton(Pdag skeleton, std::vector<Collider> colliders,
                                 const IndependenceTester& tester, const Constraints& constraints,
                                 Context& context);

}  // namespace bayes
