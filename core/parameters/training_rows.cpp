#include "parameters/training_rows.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "data/counting.hpp"
#include "parameters/cells.hpp"

namespace bayes {
namespace {

Reservation reserve_tables(const FitPlan& plan, Context& context) {
  double cells = 0;
  for (const FamilyPlan& family : plan.families) {
    if (family.is_dense()) cells += family.shape.cells();
  }
  return context.reserve(2 * cells * sizeof(double), "the tables of counts");
}

/// The rows that were lost to a noisy node's unseen proposals, by row of its cells.
std::vector<double> lost_to_proposals(const Distribution& noisy, const FamilyShape& shape,
                                      const FamilyData& data, Context& context) {
  const std::vector<double> cells = cells_of(noisy);
  std::vector<double> counts(cells.size());
  std::vector<double> variances(cells.size());
  count_cells(noisy, shape, data, counts, context, variances);
  std::vector<double> lost;
  for (std::size_t row = 0; row < cells.size(); row += shape.states) {
    double variance = 0;
    double per_row = 0;
    for (std::size_t cell = row; cell < row + shape.states; ++cell) {
      variance += variances[cell];
      per_row += cells[cell] * (1 - cells[cell]);
    }
    lost.push_back(per_row > 0 ? variance / per_row : 0);
  }
  return lost;
}

}  // namespace

TrainingRows::TrainingRows(const FitPlan& plan, const Dataset& data, Context& context)
    : plan_(plan),
      context_(context),
      total_weight_(data.total_weight()),
      observed_(plan.families.size()),
      memory_(reserve_tables(plan, context)) {
  const auto count = [&](std::size_t node, int /*worker*/) {
    const std::vector<VariableId> family = family_of(plan.dag, static_cast<VariableId>(node));
    if (plan.families[node].is_dense()) {
      observed_[node].table = count_table(data, family, context);
    } else {
      observed_[node].rows = observed_rows(data, family, context);
    }
  };
  run_tasks(observed_.size(), static_cast<double>(data.rows) * data.size(), context, count);
  if (data.has_nulls()) incomplete_ = std::make_unique<IncompleteRows>(plan, data, context);
}

TrainingRows::TrainingRows(const FitPlan& plan, const FamilyCounts& counts, Context& context)
    : plan_(plan), context_(context), memory_(reserve_tables(plan, context)) {
  for (VariableId node = 0; node < plan.dag.size(); ++node) {
    context.poll();
    observed_.push_back({.table = {counts.table(node).begin(), counts.table(node).end()}});
  }
  total_weight_ = observed_.front().total();
}

FamilyData TrainingRows::completed(VariableId node) const {
  const FamilyPlan& family = plan_.families[node];
  FamilyData data{observed_[node].table, FamilyRows(family.family.size(), context_.memory())};
  data.rows.add(observed_[node].rows);
  if (has_nulls(node)) {
    const FamilyData& rest = incomplete_->counts(node);
    std::ranges::transform(rest.table, data.table, data.table.begin(), std::plus());
    data.rows.add(rest.rows);
  }
  return data;
}

double TrainingRows::observed_share(VariableId node) const {
  return has_nulls(node) ? observed_[node].total() / total_weight_ : 1;
}

bool TrainingRows::allows_expectation() const {
  for (VariableId node = 0; node < plan_.dag.size(); ++node) {
    if (has_nulls(node) && !plan_.families[node].is_dense()) return false;
  }
  return true;
}

FitPoint TrainingRows::evaluate(NetworkEstimate& estimate, std::vector<double> parameters,
                                Completion completion, std::uint64_t seed) {
  estimate.set_parameters(parameters);
  FitPoint point{std::move(parameters), std::vector<double>(estimate.cells())};
  if (incomplete_) point.log_likelihood = incomplete_->complete(estimate, completion, seed);
  for (VariableId node = 0; node < estimate.size(); ++node) {
    const auto count = [&](const FamilyData& data) {
      return count_cells(estimate.family(node).distribution, plan_.families[node].shape, data,
                         estimate.part(node, point.counts), context_);
    };
    point.log_likelihood += count(observed_[node]);
    if (!has_nulls(node)) continue;
    const double as_completed = count(incomplete_->counts(node));
    if (completion != Completion::expected) point.log_likelihood += as_completed;
  }
  point.objective = point.log_likelihood + estimate.log_prior(point.parameters);
  return point;
}

std::vector<std::vector<double>> TrainingRows::information(NetworkEstimate& estimate,
                                                           const FitPoint& point) {
  estimate.set_parameters(point.parameters);
  std::vector<std::vector<double>> lost(estimate.size());
  if (incomplete_ && allows_expectation()) lost = incomplete_->lost_rows(estimate);

  std::vector<std::vector<double>> information(estimate.size());
  for (VariableId node = 0; node < estimate.size(); ++node) {
    if (plan_.families[node].is_fixed) continue;
    const Distribution& distribution = estimate.family(node).distribution;
    std::vector<double>& rows = information[node];
    rows = row_sums(estimate.part(node, point.counts), estimate.states(node));
    const auto subtract = [&](const std::vector<double>& losses) {
      for (std::size_t row = 0; row < losses.size(); ++row) {
        rows[row] = std::max(rows[row] - losses[row], 0.0);
      }
    };
    if (std::holds_alternative<Noisy>(distribution)) {
      subtract(
          lost_to_proposals(distribution, plan_.families[node].shape, completed(node), context_));
    }
    if (!has_nulls(node)) continue;
    if (std::holds_alternative<Table>(distribution) && !lost[node].empty()) {
      subtract(lost[node]);
      continue;
    }
    // A compact node's rows share its family's loss evenly.
    const double lost_share =
        lost[node].empty()
            ? 1 - observed_share(node)
            : std::accumulate(lost[node].begin(), lost[node].end(), 0.0) / total_weight_;
    for (double& row : rows) row *= std::max(1 - lost_share, 0.0);
  }
  return information;
}

}  // namespace bayes
