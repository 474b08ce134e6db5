#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "learning/tuning/class_beliefs.hpp"
#include "learning/tuning/tuning_data.hpp"
#include "score/parent_set.hpp"

// Judges changes to the target's Markov blanket. Let d be the change in a row's leave-one-out
// ln P(target | the rest of the row), and u the weight of one piece of evidence about the target:
//
//     gain  = sum over rows of weight d / u  -  caution (arcs added - arcs removed)
//     error = sqrt(sum over rows of weight d^2 (the row's design effect)) / u
//
// The best of the changes on offer is made if its gain is positive and exceeds caution times that
// standard error. One that leaves fewer arcs needs only the positive gain. Either must keep the
// junction tree within the cell budget.

namespace bayes {

/// New parents for a few variables, or new bins for one.
struct BlanketChange {
  std::map<VariableId, ParentSet> parents{};
  VariableId rebinned = -1;
  const CodedVariable* bins = nullptr;
};

/// The largest table between the target and one variable: a category of very many values may still
/// be the target's child.
inline double most_target_pair_cells(double observations) {
  constexpr int times_other_tables = 16;
  return times_other_tables * most_family_cells(joint_cells_per_row * observations);
}

/// The families that hold the target, with the held-out likelihood of the target under them. It
/// starts from the required arcs.
class TargetBlanket {
 public:
  TargetBlanket(const TuningData& tuning_data, VariableId target, const StructureOptions& structure,
                Context& context);

  const Dag& dag() const { return dag_; }
  /// Whether a variable is in one of the families.
  bool holds(VariableId id) const;
  /// In nats, over all the changes made.
  double total_gain() const { return total_gain_; }
  /// The largest table for a family of that many variables.
  double most_cells(std::size_t members) const;

  /// Makes the best of some changes to the same families, if it is allowed and clearly better than
  /// none, and returns its position. The caller must then put any new bins into the `TuningData`.
  std::optional<std::size_t> take_best(const std::vector<BlanketChange>& changes);

 private:
  using Factors = std::vector<std::unique_ptr<ClassFactor>>;

  CodedFamily family_after(VariableId id, const BlanketChange& change) const;
  std::vector<VariableId> touched_by(const BlanketChange& change) const;
  Factors factors_after(const BlanketChange& change) const;
  Dag graph_after(const BlanketChange& change) const;
  bool is_allowed(const BlanketChange& change) const;
  double arcs_added(const BlanketChange& change) const;
  ClassBeliefs beliefs_without(const std::vector<VariableId>& touched) const;
  double log_likelihood_after(const BlanketChange& change, const ClassBeliefs& rest) const;
  double weighted_sum(const std::vector<double>& values) const;
  bool apply(const BlanketChange& change, double gain, ClassBeliefs& rest);

  const TuningData& tuning_data_;
  VariableId target_;
  const StructureOptions& structure_;
  Context& context_;
  /// The best of many candidates gains by chance. An arc costs this many nats, and a change must
  /// gain this many standard errors. Two classes say least per row, and are overfitted soonest.
  double caution_;
  /// The weight of one piece of evidence about the target; gains are counted in those.
  double unit_;
  Dag dag_;
  std::vector<std::uint16_t> labels_;
  /// By the family's child; null for a family without the target.
  Factors factors_;
  std::vector<double> row_log_likelihoods_;
  double total_gain_ = 0;
};

}  // namespace bayes
