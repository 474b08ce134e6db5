#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "score/parent_set.hpp"
#include "structure/likely_parents.hpp"
#include "structure/search.hpp"

namespace bayes {

/// The parent sets that a search has met, each linked to the better ones a step away. Finding a
/// variable's best parents among any set of predecessors is then a walk along pointers.
/// Thread-safe; what it answers does not depend on what it has been asked before.
class FamilyLattice {
 public:
  static constexpr VariableId nobody = -1;
  class Family;

  /// Adds a parent, removes one, or swaps one for another.
  struct Step {
    VariableId added;
    VariableId removed;
    double score;
    /// Made on first use.
    mutable const Family* target = nullptr;
  };

  struct Addition {
    VariableId parent;
    double score;
  };

  class Family {
   public:
    Family(VariableId child, ParentSet parents, double score)
        : child(child), parents(std::move(parents)), score(score) {}

    const VariableId child;
    const ParentSet parents;
    const double score;

   private:
    friend class FamilyLattice;
    /// Each is written once, under the child's lock, before its flag is set.
    mutable std::vector<Addition> additions_;
    mutable std::vector<const Family*> subsets_;
    mutable std::vector<Step> steps_;
    mutable std::atomic<bool> has_additions_ = false;
    mutable std::atomic<bool> has_steps_ = false;
  };

  /// Steps add only `candidates`, and lead to no table over `growth` times the largest that its
  /// child is in in `dag`: such tables take most of the counting, and are seldom kept.
  FamilyLattice(const SearchProblem& problem, const CandidateLists& candidates, const Dag& dag,
                double growth, Context& context);
  FamilyLattice(const FamilyLattice&) = delete;
  FamilyLattice& operator=(const FamilyLattice&) = delete;
  ~FamilyLattice();

  const Family* find(VariableId child, ParentSet parents);
  /// `parent` is one of the family's, and not required.
  const Family* without(const Family* family, VariableId parent);

  /// The steps that improve the family, best first.
  std::span<const Step> steps(const Family* family) {
    if (!family->has_steps_.load(std::memory_order_acquire)) find_steps(*family);
    return family->steps_;
  }
  const Family* follow(const Family* family, const Step& step) {
    const Family* target = std::atomic_ref(step.target).load(std::memory_order_acquire);
    return target != nullptr ? target : link(*family, step);
  }

  /// The families whose additions have been scored. No timing affects this or `bytes`.
  std::size_t expansions() const { return expansions_; }
  std::size_t bytes() const { return bytes_; }

 private:
  struct Shelf;

  const Family* intern(VariableId child, ParentSet parents, const double* known_score);
  const Family* link(const Family& family, const Step& step);
  double cells_of(VariableId child, std::span<const VariableId> parents) const;
  std::span<const Addition> additions(const Family& family);
  void find_steps(const Family& family);
  void account(Shelf& shelf, std::size_t bytes);

  const SearchProblem& problem_;
  const CandidateLists& candidates_;
  std::vector<Shelf> shelves_;
  std::atomic<std::size_t> expansions_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace bayes
