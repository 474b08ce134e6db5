#include "learning/evaluation/cross_validation.hpp"

#include "base/error.hpp"
#include "learning/evaluation/folds.hpp"
#include "learning/prepare/column_notices.hpp"

namespace bayes {

std::vector<Metric> cross_validate(const RawTable& table, int folds,
                                   const std::optional<std::string>& order_by, LearnOptions options,
                                   Context& context) {
  const Folds dealt(table, folds, options.columns.target, order_by, options.columns.seed, context);
  // What holds of one fold, such as a constant column, may not hold of the source.
  announce(prepare(table, options.columns, context), table, context);
  options.announce = false;
  options.parameters.intervals = false;
  options.parameters.check_families = false;
  Evaluation evaluation;
  for (int fold = 0; fold < folds; ++fold) {
    context.progress("cross-validating", static_cast<double>(fold) / folds);
    const RawTable test = dealt.test_rows(fold, context);
    Training training{dealt.training_rows(fold, context)};
    if (order_by) training.settings["order_by"] = *order_by;
    // In time, a fold's entities may all be absent from its period, or be all of the past.
    if (test.rows == 0 || training.table.rows == 0) continue;
    const Model model = learn(training, options, context);
    const auto target = model.network.names().find_exact(model.provenance.target);
    evaluation.add(model, target, test, context);
  }
  std::vector<Metric> metrics = evaluation.metrics();
  if (metrics.empty()) {
    throw Error(ErrorKind::unusable_data, "no fold has both a past of other entities and a future");
  }
  return metrics;
}

}  // namespace bayes
