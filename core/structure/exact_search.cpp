#include "structure/exact_search.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include <fmt/core.h>

#include "base/error.hpp"
#include "structure/useful_parents.hpp"

namespace bayes {
namespace {

constexpr double unreachable = -std::numeric_limits<double>::infinity();

/// The best score of each set of variables placed first in an ordering (Silander and Myllymäki),
/// skipping the sets that cannot lead past a known graph (Yuan and Malone).
class OrderingProgram {
 public:
  OrderingProgram(const SearchProblem& problem, Context& context)
      : size_(problem.scorer.size()),
        all_((1U << size_) - 1),
        context_(context),
        memory_(context.reserve(8.0 * (all_ + 1), "the table of exact search")),
        parent_sets_(size_),
        parent_set_memory_(size_) {
    context.parallel_for(size_, [&](std::size_t child, int /*worker*/) {
      context.progress("scoring sets of parents", static_cast<double>(child) / size_);
      parent_sets_[child] = useful_parent_sets(problem, static_cast<VariableId>(child), context);
      parent_set_memory_[child] = context.reserve(
          static_cast<double>(parent_sets_[child].capacity() * sizeof(ScoredParents)),
          "the sets of parents");
    });
  }

  /// Some graph scores at least `floor`.
  Dag run(double floor) {
    const int split = size_ / 2;
    const std::vector<double> low = ceilings(0, split);
    const std::vector<double> high = ceilings(split, size_ - split);
    best_.reserve(all_ + 1);
    while (best_.size() <= all_) {
      context_.poll();
      best_.resize(std::min<std::size_t>(all_ + 1, best_.size() + (1 << 16)), unreachable);
    }
    best_[0] = 0;
    for (VariableMask placed = 0; placed < all_; ++placed) {
      if (placed % 4096 == 0) context_.progress("ordering the variables", 1.0 * placed / all_);
      const VariableMask left = all_ ^ placed;
      if (best_[placed] + low[left & ((1U << split) - 1)] + high[left >> split] >= floor) {
        expand(placed);
      }
    }
    return trace_back();
  }

 private:
  /// Scores minus infinity when a required parent is not available.
  ScoredParents best_parents(VariableId child, VariableMask available) const {
    for (const ScoredParents& set : parent_sets_[child]) {
      if ((set.parents & ~available) == 0) return set;
    }
    return {0, unreachable};
  }

  /// For each subset of `count` consecutive variables, its best score when it comes last.
  std::vector<double> ceilings(VariableId first, int count) const {
    std::vector<double> table(std::size_t{1} << count, unreachable);
    table[0] = 0;
    for (VariableMask last = 1; last < table.size(); ++last) {
      context_.poll();
      for (const int member : members_of(last)) {
        const double score = best_parents(first + member, all_ ^ last << first).score;
        table[last] = std::max(table[last], score + table[last ^ 1U << member]);
      }
    }
    return table;
  }

  void expand(VariableMask placed) {
    context_.poll();
    VariableMask choices = all_ ^ placed;
    // Nothing is lost by placing at once a variable whose best parents are all there.
    for (VariableMask rest = choices; rest != 0; rest &= rest - 1) {
      if ((parent_sets_[std::countr_zero(rest)][0].parents & ~placed) != 0) continue;
      choices = rest & -rest;
      break;
    }
    for (; choices != 0; choices &= choices - 1) {
      const VariableId next = std::countr_zero(choices);
      double& best = best_[placed | 1U << next];
      best = std::max(best, best_[placed] + best_parents(next, placed).score);
    }
  }

  Dag trace_back() const {
    Dag dag(size_);
    for (VariableMask placed = all_; placed != 0;) {
      const VariableId last = std::ranges::max(members_of(placed), {}, [&](VariableId id) {
        return best_[placed ^ 1U << id] + best_parents(id, placed).score;
      });
      placed ^= 1U << last;
      for (const VariableId parent : members_of(best_parents(last, placed).parents)) {
        dag.add_arc(parent, last);
      }
    }
    return dag;
  }

  int size_;
  VariableMask all_;
  Context& context_;
  Reservation memory_;
  std::vector<std::vector<ScoredParents>> parent_sets_;
  std::vector<Reservation> parent_set_memory_;
  std::vector<double> best_;
};

}  // namespace

Dag exact_search(const SearchProblem& problem, Context& context) {
  const int size = problem.scorer.size();
  if (size > max_exact_search_variables) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("algorithm exact takes at most {} variables, not {}",
                            max_exact_search_variables, size),
                "Use fewer columns, or choose another algorithm.");
  }
  OrderingProgram program(problem, context);
  const double known = problem.scorer.score(order_search(problem, {}, context));
  // Pruning drops parents that gain less than the tolerance, so the floor allows one for every arc.
  return program.run(known - (size * size + 1) * problem.scorer.tolerance());
}

}  // namespace bayes
