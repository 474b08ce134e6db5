#pragma once

#include <span>
#include <vector>

#include "learning/columns/column_values.hpp"
#include "regression/training/case_scores.hpp"
#include "regression/training/fit_regression.hpp"

// Audits, synthetic rows and estimates of effects work on a table as it is, without a model. They
// predict one column from others, and need the errors of rows that the prediction has not seen. So
// the rows are divided into folds, and each fold has regressions that learn from the other folds.

namespace bayes {

/// A table's rows in folds. Equal rows, and those of one entity, share a fold.
struct FoldedRows {
  /// Without inputs or targets: the weights and folds of the rows to learn from.
  Cases cases{};
  /// By case.
  std::vector<std::uint32_t> sampled{};
  /// By fold, all its rows in the order of a hash.
  std::vector<std::vector<std::uint32_t>> all{};
  Reservation memory{};
};

FoldedRows fold_rows(const RawTable& table, std::span<const int> columns, std::uint64_t seed,
                     Context& context);

/// Without values.
InputColumn input_like(const RawColumn& column);

/// One input's regressions, by fold; none where nothing can be learned.
struct CrossFit {
  /// Their features refer to the inputs of the cases that they were learned from.
  std::vector<Regression> bags{};
  /// The value that each class stands for.
  std::vector<double> class_values{};
  Reservation memory{};
};

/// Past this many values, a column is not predicted as classes.
inline constexpr std::size_t most_cross_fitted_classes = 31;

/// Predicts `targets`, which are NaN where unknown, from some of the inputs.
CrossFit cross_fit(const Cases& all, std::span<const int> inputs, std::span<const double> targets,
                   bool are_classes, std::uint64_t seed, Context& context,
                   Effort effort = Effort::cross_fitted);

/// Each case's scores by the regression that has not seen it; none without regressions.
CaseScores held_out_scores(const CrossFit& fit, const Cases& cases, Context& context);

/// From one case's log-odds.
void write_chances(std::span<const double> outputs, std::vector<double>& chances);

}  // namespace bayes
