#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "data/raw_table.hpp"
#include "model/model.hpp"

// Measures how well a model predicts rows: the target given all else, if there is one, and whole
// rows by their log-likelihood. Each metric has a baseline from the same model without its arcs.
// folds.hpp divides a table so that no entity is on both sides, and cross_validation.hpp learns a
// model for each fold and pools the results in one `Evaluation`.

namespace bayes {

struct Metric {
  std::string_view name;
  double value;
  /// Of a model that knows only each variable's own distribution.
  double baseline;
};

/// A weighted mean.
struct Mean {
  double sum = 0;
  double weight = 0;

  void add(double value, double row_weight) {
    sum += value * row_weight;
    weight += row_weight;
  }
  double value() const { return sum / weight; }
};

/// The sums behind the metrics, for one way of predicting.
struct Tallies {
  Mean accuracy;
  Mean log_loss;
  Mean auc;
  Mean brier;
  Mean squared_error;
  Mean log_likelihood;
  /// By tenth of confidence in the likeliest state: that confidence, less whether it was right.
  std::array<Mean, 10> overconfidence;
};

/// Judges models on rows, and pools the results, as for the folds of a cross-validation.
class Evaluation {
 public:
  /// Columns match variables by name. Rows whose target is NULL count only in the log-likelihood.
  /// Returns the names of the columns that hold values which the model has not seen.
  std::vector<std::string> add(const Model& model, std::optional<VariableId> target,
                               const RawTable& rows, Context& context);

  /// Those that are defined: AUC needs two states among the rows, and RMSE a numeric target.
  std::vector<Metric> metrics() const;

 private:
  Tallies model_;
  Tallies baseline_;
};

}  // namespace bayes
