#include "parameters/training_rows.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "data/counting/counting.hpp"
#include "parameters/cells.hpp"

namespace bayes {
namespace {

/// Per CPT row of a noisy node, how many rows' worth of information its unseen proposals cost.
std::vector<double> lost_to_proposals(const Distribution& noisy, const FamilyShape& shape,
                                      const FamilyData& data, Context& context) {
  const std::vector<double> cells = cells_of(noisy);
  std::vector<double> counts(cells.size());
  std::vector<double> variances(cells.size());
  count_cells(noisy, shape, data, counts, context, variances);
  std::vector<double> lost;
  for (std::size_t cpt_row = 0; cpt_row < cells.size(); cpt_row += shape.states) {
    double variance = 0;
    const double per_row = total_variance(std::span(cells).subspan(cpt_row, shape.states));
    for (std::size_t cell = cpt_row; cell < cpt_row + shape.states; ++cell) {
      variance += variances[cell];
    }
    lost.push_back(per_row > 0 ? variance / per_row : 0);
  }
  return lost;
}

}  // namespace

TrainingRows::TrainingRows(const FitProblem& problem, RowCounts counts, Context& context)
    : problem_(problem),
      context_(context),
      counts_(std::move(counts)),
      sparse_(problem.families.size()) {
  for (std::size_t node = 0; node < sparse_.size(); ++node) {
    const FamilyProblem& family = problem.families[node];
    if (!family.is_sparse()) continue;
    FamilyCombinations cells = std::exchange(counts_.observed[node].rows, {});
    cells.add(family.past.cells);
    sparse_[node] = estimate_sparse_table(cells, family.shape, family.child(),
                                          problem.options.prior_strength, context);
  }
  if (counts_.components)
    incomplete_ = std::make_unique<IncompleteRows>(problem, *counts_.components, context);
}

FamilyData TrainingRows::completed(VariableId node) const {
  const FamilyProblem& family = problem_.families[node];
  const FamilyData& known = observed(node);
  FamilyData data{known.table, FamilyCombinations(family.family.size(), context_.memory()),
                  known.design_effect, known.effect_sums};
  data.rows.add(known.rows);
  if (!has_nulls(node)) return data;
  const FamilyData& rest = incomplete_->counts(node);
  data.rows.add(rest.rows);
  // One component of a sample is one piece of evidence, however many rows it stands for.
  const double least_effect = counts_.sampling_unit;
  if (least_effect > known.design_effect) data.effect_sums.resize(data.table.size());
  for (std::size_t cell = 0; cell < rest.table.size(); ++cell) {
    data.table[cell] += rest.table[cell];
    if (data.effect_sums.empty()) continue;
    const double effect =
        known.table[cell] > 0 ? known.effect_sum(cell) / known.table[cell] : known.design_effect;
    data.effect_sums[cell] =
        known.effect_sum(cell) + rest.table[cell] * std::max(effect, least_effect);
  }
  return data;
}

double TrainingRows::observed_share(VariableId node) const {
  return has_nulls(node) ? observed(node).total() / total_weight() : 1;
}

bool TrainingRows::allows_expectation() const {
  for (VariableId node = 0; node < problem_.dag.size(); ++node) {
    if (has_nulls(node) && !problem_.families[node].is_dense()) return false;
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
      return count_cells(estimate.family(node).distribution, problem_.families[node].shape, data,
                         estimate.part(node, point.counts), context_);
    };
    point.log_likelihood += count(observed(node)) + sparse_[node].log_likelihood;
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
    if (problem_.families[node].is_fixed || problem_.families[node].is_sparse()) continue;
    const Distribution& distribution = estimate.family(node).distribution;
    std::vector<double>& worth = information[node];
    worth = cpt_row_sums(estimate.part(node, point.counts), estimate.states(node));
    const auto subtract = [&](const std::vector<double>& losses) {
      for (std::size_t cpt_row = 0; cpt_row < losses.size(); ++cpt_row) {
        worth[cpt_row] = std::max(worth[cpt_row] - losses[cpt_row], 0.0);
      }
    };
    if (std::holds_alternative<Noisy>(distribution)) {
      subtract(lost_to_proposals(distribution, problem_.families[node].shape, completed(node),
                                 context_));
    }
    if (!has_nulls(node)) continue;
    if (std::holds_alternative<Table>(distribution) && !lost[node].empty()) {
      subtract(lost[node]);
      continue;
    }
    // A compact node's CPT rows share its family's loss evenly.
    const double lost_share =
        lost[node].empty()
            ? 1 - observed_share(node)
            : std::accumulate(lost[node].begin(), lost[node].end(), 0.0) / total_weight();
    for (double& weight : worth) weight *= std::max(1 - lost_share, 0.0);
  }
  return information;
}

}  // namespace bayes
