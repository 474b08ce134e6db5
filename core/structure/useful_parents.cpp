#include "structure/useful_parents.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

#include <fmt/core.h>

#include "base/error.hpp"

namespace bayes {
namespace {

constexpr std::size_t max_open_parent_sets = 2'000'000;

/// Grows parent sets a member at a time. A set stays open only while a superset of it could beat
/// its best subset, and is scored only if all its subsets stayed open.
class ParentSetSearch {
 public:
  ParentSetSearch(const SearchProblem& problem, VariableId child, Context& context)
      : scorer_(problem.scorer),
        constraints_(problem.constraints),
        child_(child),
        context_(context) {
    for (const VariableId parent : constraints_.required_parents(child)) required_ |= 1U << parent;
    for (VariableId parent = 0; parent < scorer_.size(); ++parent) {
      if (constraints_.allows(parent, child)) optional_ |= 1U << parent;
    }
    optional_ &= ~required_;
  }

  std::vector<ScoredParents> run() {
    useful_ = {{required_, scorer_.score(child_, members_of(required_))}};
    open_ = useful_;
    for (int size = std::popcount(required_); size < constraints_.max_parents() && !open_.empty();
         ++size) {
      std::vector<ScoredParents> larger;
      for (const ScoredParents& base : open_) grow(base, larger);
      open_ = std::move(larger);
    }
    std::ranges::stable_sort(useful_, std::greater(), &ScoredParents::score);
    return std::move(useful_);
  }

 private:
  /// The best score among the proper subsets of `base` with `added`, if they are all open.
  std::optional<double> best_subset(const ScoredParents& base, VariableId added) const {
    double best = base.score;
    for (VariableMask rest = base.parents & optional_; rest != 0; rest &= rest - 1) {
      const VariableMask subset = (base.parents ^ (rest & -rest)) | 1U << added;
      const auto found = std::ranges::lower_bound(open_, subset, {}, &ScoredParents::parents);
      if (found == open_.end() || found->parents != subset) return std::nullopt;
      best = std::max(best, found->score);
    }
    return best;
  }

  /// Adds only members below those of `base`, which makes each set once and in ascending order.
  void grow(const ScoredParents& base, std::vector<ScoredParents>& larger) {
    context_.poll();
    const VariableMask chosen = base.parents & optional_;
    std::vector<VariableId> candidates;
    std::vector<double> to_beat;
    for (const VariableId added : members_of(optional_ & ((chosen & -chosen) - 1))) {
      const std::optional<double> best = best_subset(base, added);
      if (!best || scorer_.upper_bound(child_, members_of(base.parents | 1U << added)) <= *best) {
        continue;
      }
      candidates.push_back(added);
      to_beat.push_back(*best);
    }
    if (candidates.empty()) return;
    std::vector<double> scores(candidates.size());
    scorer_.score_additions(child_, members_of(base.parents), candidates, scores);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      if (scores[index] == -std::numeric_limits<double>::infinity()) continue;
      const VariableMask parents = base.parents | 1U << candidates[index];
      if (scores[index] > to_beat[index] + scorer_.tolerance()) {
        useful_.push_back({parents, scores[index]});
      }
      larger.push_back({parents, std::max(scores[index], to_beat[index])});
    }
    if (larger.size() + useful_.size() > max_open_parent_sets) {
      throw Error(ErrorKind::limit_exceeded,
                  fmt::format("algorithm exact would keep over {} parent sets for one variable",
                              max_open_parent_sets),
                  "Set max_parents, use fewer columns, or choose another algorithm.");
    }
    const std::size_t held = larger.capacity() + open_.capacity() + useful_.capacity();
    memory_.resize(static_cast<double>(held * sizeof(ScoredParents)), "the sets of parents");
  }

  FamilyScorer& scorer_;
  const Constraints& constraints_;
  VariableId child_;
  Context& context_;
  Reservation memory_{context_.memory()};
  VariableMask required_ = 0;
  VariableMask optional_ = 0;
  std::vector<ScoredParents> useful_;
  /// The open sets of the current size, ascending, each with the best score among its subsets.
  std::vector<ScoredParents> open_;
};

}  // namespace

std::vector<VariableId> members_of(VariableMask mask) {
  std::vector<VariableId> members;
  members.reserve(std::popcount(mask));
  for (; mask != 0; mask &= mask - 1) members.push_back(std::countr_zero(mask));
  return members;
}

std::vector<ScoredParents> useful_parent_sets(const SearchProblem& problem, VariableId child,
                                              Context& context) {
  return ParentSetSearch(problem, child, context).run();
}

}  // namespace bayes
