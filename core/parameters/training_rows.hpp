#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "parameters/compact/sparse_learning.hpp"
#include "parameters/estimate.hpp"
#include "parameters/family_data.hpp"
#include "parameters/family_limits.hpp"
#include "parameters/missing/incomplete_rows.hpp"
#include "parameters/row_counts.hpp"

namespace bayes {

/// Values for an estimate's cells, with the counts and the likelihood that the rows have under
/// them.
struct FitPoint {
  std::vector<double> parameters;
  /// Per cell, with the NULLs completed.
  std::vector<double> counts;
  /// Of the observed values under `Completion::expected`, and else of the completed rows.
  double log_likelihood = 0;
  /// `log_likelihood` plus the log-prior: what estimation maximises.
  double objective = 0;
};

/// The rows as estimation needs them: counted once where a family is observed, and kept where not.
/// The problem must outlive them.
class TrainingRows {
 public:
  TrainingRows(const FitProblem& problem, RowCounts counts, Context& context);

  const FitProblem& problem() const { return problem_; }
  Context& context() const { return context_; }
  double total_weight() const { return counts_.total_weight; }
  const RowCounts& counts() const { return counts_; }

  /// The counts of the rows that hold the whole family.
  const FamilyData& observed(VariableId node) const { return counts_.observed[node]; }
  /// Those, and the others as `evaluate` last completed them.
  FamilyData completed(VariableId node) const;

  bool has_nulls() const { return incomplete_ != nullptr; }
  bool has_nulls(VariableId node) const { return incomplete_ && incomplete_->touches(node); }
  /// The share of the rows that hold the whole family.
  double observed_share(VariableId node) const;
  /// Whether the variable has no value in any row.
  bool is_hidden(VariableId node) const { return counts_.known_weights[node] == 0; }
  /// For a node with a sparse table, which no iteration changes.
  const SparseEstimate& sparse(VariableId node) const { return sparse_[node]; }
  /// False when a family with NULLs is too large for a table of expected counts.
  bool allows_expectation() const;

  /// EM's E step, or its counterpart for another completion. Leaves `parameters` in `estimate`.
  FitPoint evaluate(NetworkEstimate& estimate, std::vector<double> parameters,
                    Completion completion = Completion::expected, std::uint64_t seed = 0);

  /// Per node and CPT row, the complete rows that `point`'s counts are worth if all other CPT rows
  /// are known: the counts, less the information that the NULLs and a noisy node's unseen proposals
  /// cost (Louis, 1982).
  std::vector<std::vector<double>> information(NetworkEstimate& estimate, const FitPoint& point);

 private:
  const FitProblem& problem_;
  Context& context_;
  RowCounts counts_;
  std::vector<SparseEstimate> sparse_;
  std::unique_ptr<IncompleteRows> incomplete_;
};

}  // namespace bayes
