#pragma once

#include <memory>
#include <span>

#include "base/context.hpp"
#include "graph/dag.hpp"

// The two ways in which structure learning consults the rows: scores and tests of independence.
// Every score is decomposable, so a search rescores only the families that a move changes:
//
//     score(graph) = sum over variables of  score(variable, its parents)
//
// discrete_scorer.hpp makes the scorers of states, from the counts of a `Counter`. They share
// table_scorer.hpp, and are penalised likelihoods (likelihood_scorer.cpp, regret.hpp) or marginal
// likelihoods (dirichlet_scorer.cpp). independence.hpp has the interface of the tests and those on
// states (chi_squared.hpp), and testers.hpp picks the one that suits a dataset. For continuous
// variables, gaussian.hpp gives both a score and a test from covariances (covariance.hpp). For
// mixed ones, conditional_gaussian.hpp scores the model that can be fitted, and basis.hpp gives a
// score and a test that see curves. clustered.hpp corrects any of them for rows that come in
// entities.

namespace bayes {

/// A score that is a sum over families, in nats; higher is better. Parents are always listed in
/// ascending order. Thread-safe, and a family's score does not depend on which call computed it.
class FamilyScorer {
 public:
  FamilyScorer(const FamilyScorer&) = delete;
  FamilyScorer& operator=(const FamilyScorer&) = delete;
  virtual ~FamilyScorer();

  int size() const { return size_; }
  /// Scores that differ by no more than this are equal but for rounding.
  double tolerance() const { return tolerance_; }

  /// Cached.
  double score(VariableId child, std::span<const VariableId> parents);
  /// Caches a score that `score_additions` gave.
  void remember(VariableId child, std::span<const VariableId> parents, double score);
  /// The graph's parents may be in any order.
  double score(const Dag& dag);

  /// Writes the score of `parents` plus each candidate, none of which is in the family. Not cached,
  /// and much faster than `score` for each. It may write minus infinity for a candidate that can
  /// improve neither `parents` nor any superset of them.
  virtual void score_additions(VariableId child, std::span<const VariableId> parents,
                               std::span<const VariableId> candidates, std::span<double> scores);

  /// No superset of `parents`, nor that set itself, scores higher. Infinity when nothing is known.
  virtual double upper_bound(VariableId child, std::span<const VariableId> parents);

  /// The number of states, by which searches judge the size of tables; 1 for a continuous variable.
  virtual int states(VariableId /*variable*/) const { return 1; }
  /// Whether all graphs of an equivalence class score the same.
  virtual bool is_score_equivalent() const { return true; }

 protected:
  FamilyScorer(int size, double tolerance, Context& context);

  /// Called from any thread.
  virtual double compute(VariableId child, std::span<const VariableId> parents) = 0;
  Context& context() const { return context_; }

 private:
  struct Cache;

  int size_;
  double tolerance_;
  Context& context_;
  std::unique_ptr<Cache> cache_;
};

}  // namespace bayes
