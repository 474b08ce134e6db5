#pragma once

#include "learning/evaluation/target_judge.hpp"
#include "temporal/learn_dynamic.hpp"

// Judges a dynamic model on rows later than those it has learned from. The origin of its forecasts
// rolls forward by the model's horizon, so each later row is forecast once, from real rows before
// it (Tashman, 2000). The baseline of a forecast is the series' last value. That of the
// likelihood knows only each variable's distribution in the earlier rows.

namespace bayes {

class ForecastEvaluation {
 public:
  /// Where no row is later than the model's, the series are taken for new ones, and all are judged.
  void add(const Model& model, std::optional<VariableId> target, const SeriesRows& rows,
           Context& context);
  std::vector<Metric> metrics() const;

 private:
  Tallies model_;
  Tallies baseline_;
  bool is_of_number_ = false;
};

/// Time has one more period than there are folds. Each fold learns from the periods so far, and is
/// judged on the next.
std::vector<Metric> cross_validate_dynamic(const SeriesRows& rows, int folds, LearnOptions options,
                                           DynamicOptions dynamic, Context& context);

}  // namespace bayes
