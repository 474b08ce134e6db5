#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "conditional/distribution.hpp"
#include "parameters/family_data.hpp"

// EM for a noisy-MAX node, whose proposals (conditional/noisy.hpp) are the missing data. A
// proposer is a parent or the leak. Let F(i, k) be the chance that proposer i proposes a rank of at
// most k, and let the child have rank k. Then
//
//     within = product over i of F(i, k)
//     below  = product over i of F(i, k - 1) / F(i, k)
//     P(child | parents) = within (1 - below)
//
// The posterior of a proposal of rank j is its chance, times its support, over 1 - below. A
// proposal below k needs another proposer to reach k, so
//
//     support = 1 / F(i, k)                          for j = k
//     support = 1 / F(i, k) - below / F(i, k - 1)    for j < k

namespace bayes {

/// A noisy node from which EM can start. Each parent has one state without effect: the one whose
/// label says so ("no" for OR, "yes" for AND), or else the one that `rows` show to be weakest.
/// `family` lists the parents, then the child.
Noisy start_noisy(Gate gate, std::span<const Variable* const> family,
                  const FamilyCombinations& rows, Context& context);

/// Explains rows by the unseen proposals of a noisy node's parents and leak.
class ProposalModel {
 public:
  explicit ProposalModel(const Noisy& noisy);

  /// Returns log P(child | parents), and adds `weight` times the posterior of each proposal to
  /// `counts`, which has the effects' cells and then the leak's. Also adds the variances of those
  /// counts to `variances`, unless that is empty.
  double add_proposals(std::span<const State> parents, State child, double weight,
                       std::span<double> counts, std::span<double> variances) const;

  /// The variance of P(child | parents) when each CPT row of proposals is Dirichlet with the given
  /// concentration, to first order.
  double variance(std::span<const State> parents, State child,
                  std::span<const double> concentrations) const;

 private:
  /// The chances that no proposal beats the child's state, and that given this none equals it.
  struct Outcome {
    double log_within = 0;
    double log_below = 0;
  };

  /// The first cell of a parent's CPT row; the position after the parents is the leak's.
  std::size_t cpt_row_of(std::span<const State> parents, std::size_t proposer) const {
    return starts_[proposer] +
           (proposer < parents.size() ? parents[proposer] * dominance_.size() : 0);
  }
  Outcome outcome_of(std::span<const State> parents, std::size_t rank) const;
  /// P(child | the proposal has rank `proposed`) over P(no proposal beats the child).
  double support(std::size_t cpt_row, std::size_t proposed, std::size_t rank, double below) const;

  std::vector<State> dominance_;
  std::vector<std::size_t> ranks_;
  std::vector<std::size_t> starts_;
  /// By CPT row and rank: the chance of a proposal, of one that is no higher, and its logarithm.
  std::vector<double> chances_;
  std::vector<double> cumulative_;
  std::vector<double> logarithms_;
};

}  // namespace bayes
