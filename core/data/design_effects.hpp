#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "schema/variable.hpp"

// A design effect (Kish, 1965) is the weight that it takes to make one piece of evidence. Between
// two variables whose values agree within an entity with correlations r and s, it is
//
//     own + kin r s                                                            (Moulton, 1986)
//
// Two facts about a customer who has five orders give 1 + 4, and anything about the orders gives 1.
// So entities cost only the relations that they really repeat.

namespace bayes {

/// The weight that a row shares its evidence with.
struct Kinship {
  /// That of one observation: 1 where weights are counts, and else the row's whole weight.
  double own = 1;
  /// That of the other observations of its entity.
  double kin = 0;

  double design_effect(double correlation) const { return own + kin * correlation; }

  bool operator==(const Kinship&) const = default;
};

struct DesignEffects {
  /// Averaged over the weight of the rows.
  Kinship mean{};
  /// Per variable, its intraclass correlation: 1 if it is constant within each entity, and 0 if the
  /// entity says nothing of it. Empty when no entity has several observations.
  std::vector<double> correlations{};

  bool are_all_one() const { return mean == Kinship{}; }
  double correlation(VariableId id) const { return correlations.empty() ? 0 : correlations[id]; }
  /// The correlation that applies to the counts of a family. One parent that follows the entity is
  /// enough to put all of an entity's rows into one configuration, and without parents there is
  /// only one.
  double correlation(VariableId child, std::span<const VariableId> parents) const {
    double closest = parents.empty() ? 1 : 0;
    for (const VariableId parent : parents) closest = std::max(closest, correlation(parent));
    return closest * correlation(child);
  }
};

}  // namespace bayes
