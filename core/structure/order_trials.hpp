#pragma once

#include <span>
#include <vector>

#include "structure/ordering.hpp"

namespace bayes {

/// Improves a graph by many local trials, each in a random ordering that fits it. The trials of a
/// batch start from the same graph and run in parallel; their revisions are then merged in a fixed
/// order, so the thread count changes nothing.
class OrderTrials {
 public:
  /// Every arc of `dag` is among `candidates`, which must outlive this. `growth` is the lattice's.
  OrderTrials(const SearchProblem& problem, const CandidateLists& candidates, Dag dag,
              double growth, Context& context);

  const Dag& dag() const { return dag_; }
  const FamilyLattice& lattice() const { return lattice_; }

  struct Pass {
    /// Whether a trial begins with random moves.
    bool perturbs = true;
    /// A revision that loses is taken with the probability exp(gain / temperature).
    double temperature = 0;
  };

  /// One trial at each variable. Returns whether the score rose.
  bool run(const Pass& pass, Random& random);

 private:
  std::vector<Revision> run_batch(std::span<const VariableId> centres, bool perturbs,
                                  Random& random);
  /// Takes the revision if, after those merged before it, it gains at least `floor` and closes no
  /// cycle. Returns the gain.
  double merge(const Revision& revision, double floor);
  void set_parents(const Family& family);

  const SearchProblem& problem_;
  Context& context_;
  CandidateLists related_;
  FamilyLattice lattice_;
  Dag dag_;
  std::vector<const Family*> families_;
  /// One per worker.
  std::vector<Ordering> orderings_;
};

}  // namespace bayes
