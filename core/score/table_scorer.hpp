#pragma once

#include <algorithm>
#include <limits>
#include <memory>

#include "score/discrete_scorer.hpp"

namespace bayes {

inline constexpr double hopeless_score = -std::numeric_limits<double>::infinity();

/// Stops growing long before it would overflow.
inline double capped_product(double configurations, int states) {
  return std::min(configurations * states, 1e150);
}

/// Calls `visit` with the counts of each parent configuration.
template <class Visitor>
void for_each_configuration(const Contingency& table, Context& context, Visitor&& visit) {
  const std::size_t size = table.counts.size();
  const std::size_t states = table.target_states;
  const double* counts = table.counts.data();
  for (std::size_t first = 0; first < size;) {
    if (first > 0) context.poll();
    const std::size_t pause = std::min(size, first + Context::steps_per_poll);
    if (table.is_dense()) {
      for (; first < pause; first += states) visit(std::span(counts + first, states));
    }
    for (std::size_t end = first; first < pause; first = end) {
      const std::uint64_t limit = (table.cells[first] / states + 1) * states;
      while (end < size && table.cells[end] < limit) ++end;
      visit(std::span(counts + first, end - first));
    }
  }
}

/// What the scores of discrete rows share. Every term is rounded to a multiple of one small power
/// of two, so sums of terms are exact. A score then does not depend on the order of its cells, and
/// equivalent graphs tie to the last bit.
class DiscreteScorer : public FamilyScorer {
 public:
  DiscreteScorer(const Counter& counter, const ScoreOptions& options, Context& context);

  int states(VariableId variable) const final { return counter_.data().states(variable); }

 protected:
  const Counter& counter() const { return counter_; }
  bool has_whole_counts() const { return has_whole_counts_; }
  double round(double term) const { return (term + shift_) - shift_; }
  double arcs_penalty(std::size_t arcs) const { return arc_penalty_ * static_cast<double>(arcs); }
  double configurations_of(std::span<const VariableId> parents) const;

 private:
  const Counter& counter_;
  bool has_whole_counts_;
  double shift_;
  double arc_penalty_;
};

/// A score that needs only a family's counts and its number of parent configurations.
class TableScorer : public DiscreteScorer {
 public:
  using DiscreteScorer::DiscreteScorer;

  void score_additions(VariableId child, std::span<const VariableId> parents,
                       std::span<const VariableId> candidates, std::span<double> scores) override;

 protected:
  double compute(VariableId child, std::span<const VariableId> parents) final;
  virtual double score_table(const Contingency& table, double configurations) const = 0;
  /// A quicker way to write the scores of `score_additions`, but for the penalty on arcs.
  virtual Counter::AbreastVisitor abreast_scorer(double /*configurations*/,
                                                 std::span<double> /*scores*/) const {
    return nullptr;
  }
};

/// `loglik`, `aic`, `bic` or `qnml`.
std::unique_ptr<FamilyScorer> make_likelihood_scorer(const Counter& counter,
                                                     const ScoreOptions& options, Context& context);
/// `bdeu`, `bds`, `k2` or `bde`.
std::unique_ptr<FamilyScorer> make_dirichlet_scorer(const Counter& counter,
                                                    const ScoreOptions& options, Context& context);

}  // namespace bayes
