#include "learning/cross_validation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/row_selection.hpp"
#include "learning/column_notices.hpp"

namespace bayes {
namespace {

/// A row of weight 3 is dealt out like three rows; otherwise a table of weighted groups would have
/// each group wholly unseen in its fold.
double units_of(const RawTable& table, std::size_t row) {
  return table.weights.empty() ? 1 : std::ceil(table.weights[row]);
}

/// A repeatable shuffle within each state of the target.
std::vector<std::uint32_t> dealing_order(const RawTable& table, const LearnOptions& options,
                                         Context& context) {
  std::vector<std::uint32_t> shuffled = shuffled_rows(table, options.columns.seed, context);
  if (!options.columns.target) return shuffled;
  const RawColumn& target = table.columns[table.require(*options.columns.target)];
  if (target.codes.rows() == 0) return shuffled;
  std::vector<std::vector<std::uint32_t>> strata(target.codes.states() + 1);
  for (const std::uint32_t row : shuffled) strata[target.codes.at(row) + 1].push_back(row);
  shuffled.clear();
  for (const auto& stratum : strata)
    shuffled.insert(shuffled.end(), stratum.begin(), stratum.end());
  return shuffled;
}

/// The rows in one fold, or those in all the others, with their share of the weight.
RawTable deal(const RawTable& table, std::span<const std::uint32_t> order, int folds, int fold,
              bool held_out, Context& context) {
  std::vector<std::uint32_t> rows;
  std::vector<double> weights;
  double next_fold = 0;
  for (const std::uint32_t row : order) {
    const double units = units_of(table, row);
    const double skipped = std::fmod(fold - next_fold + folds, folds);
    const double in_fold = std::ceil(std::max(units - skipped, 0.0) / folds);
    next_fold = std::fmod(next_fold + units, folds);
    const double share = (held_out ? in_fold : units - in_fold) / units;
    if (share <= 0) continue;
    rows.push_back(row);
    if (!table.weights.empty()) weights.push_back(share * table.weights[row]);
  }
  RawTable part = select_rows(table, rows, context);
  part.weights = std::move(weights);
  return part;
}

}  // namespace

std::vector<Metric> cross_validate(const RawTable& table, int folds, LearnOptions options,
                                   Context& context) {
  double units = 0;
  for (std::size_t row = 0; row < table.rows; ++row) units += units_of(table, row);
  if (units < folds) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("{} rows cannot fill {} folds", units, folds));
  }
  const std::vector<std::uint32_t> order = dealing_order(table, options, context);
  // What holds of one fold, such as a constant column, may not hold of the source.
  announce(prepare(table, options.columns, context), context);
  options.announce = false;
  options.parameters.intervals = false;
  Evaluation evaluation;
  for (int fold = 0; fold < folds; ++fold) {
    context.progress("cross-validating", static_cast<double>(fold) / folds);
    const Model model = learn(deal(table, order, folds, fold, false, context), options, context);
    const auto target = model.network.names().find_exact(model.provenance.target);
    evaluation.add(model, target, deal(table, order, folds, fold, true, context), context);
  }
  return evaluation.metrics();
}

}  // namespace bayes
