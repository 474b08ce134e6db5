#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/raw_table.hpp"
#include "learning/evaluation/ranking.hpp"
#include "learning/evaluation/target_judge.hpp"

// Measures how well a model predicts rows: the target given all else (target_judge.hpp), if there
// is one, and whole rows by their log-likelihood. Each metric has a baseline from a model that
// knows only each variable's own distribution. folds.hpp divides a table so that no entity is on
// both sides, and cross_validation.hpp learns a model for each fold and pools the results in one
// `Evaluation`.

namespace bayes {

/// Judges models on rows, and pools the results, as for the folds of a cross-validation.
class Evaluation {
 public:
  /// Columns match variables by name. Rows whose target is NULL count only in the log-likelihood.
  /// Returns the names of the columns that hold values which the model has not seen.
  std::vector<std::string> add(const Model& model, std::optional<VariableId> target,
                               const RawTable& rows, Context& context);

  std::vector<Metric> metrics() const { return metrics_of(model_, baseline_); }

 private:
  Tallies model_;
  Tallies baseline_;
};

/// The rows that have a value of the target, ranked by the probability of one state.
std::vector<RankingPoint> rank_rows(const Model& model, VariableId target, State state,
                                    const RawTable& rows, Context& context);

}  // namespace bayes
