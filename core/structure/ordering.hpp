#pragma once

#include <span>
#include <vector>

#include "base/random.hpp"
#include "structure/family_lattice.hpp"

namespace bayes {

using Family = FamilyLattice::Family;

/// New families for some variables, and what they gain together.
struct Revision {
  std::vector<const Family*> families;
  double gain = 0;
};

/// An ordering of the variables, each with parents among its predecessors, under local change.
/// Positions are real numbers, so moving a variable touches only those related to it.
class alignas(64) Ordering {
 public:
  /// `related` lists, for each variable, those that may be its parents or its children.
  Ordering(const SearchProblem& problem, FamilyLattice& lattice, const CandidateLists& related,
           Context& context);

  /// Both spans must outlive the changes that follow.
  void reset(std::span<const double> positions, std::span<const Family* const> families);

  /// Has `improve` look at the variable.
  void enqueue(VariableId variable);
  /// Makes a few random moves near `variable`, whatever they cost.
  void perturb(VariableId variable, Random& random);
  /// Moves each queued variable to its best place, and queues those whose families that changes.
  void improve(Random& random);

  /// What has changed since `reset`.
  Revision revision() const;

 private:
  /// The state after the moving variable has passed `passed`.
  struct Stop {
    VariableId passed;
    const Family* passed_family;
    const Family* own_family;
    double gain;
  };

  /// Improves a family step by step, within its child's predecessors.
  const Family* best_family(const Family* family);
  const Family* best_without(const Family* family, VariableId parent);
  void assign(const Family* family);

  void sweep(VariableId variable, int direction, std::vector<Stop>& stops);
  void move_to_best(VariableId variable, Random& random);
  void move_past(VariableId variable, int direction, std::span<const Stop> stops, Random& random);
  void tuck(const Arc& arc);

  const SearchProblem& problem_;
  FamilyLattice& lattice_;
  const CandidateLists& related_;
  Context& context_;
  std::span<const Family* const> original_;
  std::vector<double> positions_;
  std::vector<const Family*> families_;
  std::vector<VariableId> changed_;
  std::vector<VariableId> queue_;
  std::vector<bool> queued_;
  std::vector<std::pair<double, VariableId>> ahead_;
  std::vector<Stop> earlier_;
  std::vector<Stop> later_;
};

}  // namespace bayes
