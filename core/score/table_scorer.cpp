#include "score/table_scorer.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

/// A power of two above the sums that a family's score goes through.
double largest_score_sum(const Counter& counter) {
  const double rows = counter.total_weight() + 64;
  return std::ldexp(1.0, std::ilogb(16 * rows * (std::log(rows) + 8)));
}

bool is_whole_number(double weight) {
  return weight == std::floor(weight);
}

}  // namespace

DiscreteScorer::DiscreteScorer(const Counter& counter, const ScoreOptions& options,
                               Context& context)
    : FamilyScorer(counter.data().size(), largest_score_sum(counter) * 0x1p-46, context),
      counter_(counter),
      has_whole_counts_(counter.total_weight() < 0x1p52 &&
                        std::ranges::all_of(counter.data().weights, is_whole_number)),
      shift_(1.5 * largest_score_sum(counter)),
      arc_penalty_(round(options.arc_penalty)) {}

double DiscreteScorer::configurations_of(std::span<const VariableId> parents) const {
  double product = 1;
  for (const VariableId parent : parents) product = capped_product(product, states(parent));
  return product;
}

void TableScorer::score_additions(VariableId child, std::span<const VariableId> parents,
                                  std::span<const VariableId> candidates,
                                  std::span<double> scores) {
  const double configurations = configurations_of(parents);
  counter().count_each(
      parents, child, candidates,
      [&](std::size_t index, const Contingency& table) {
        scores[index] = score_table(table, capped_product(configurations, table.candidate_states));
      },
      abreast_scorer(configurations, scores));
  const double penalty = arcs_penalty(parents.size() + 1);
  for (double& score : scores.first(candidates.size())) score -= penalty;
}

double TableScorer::compute(VariableId child, std::span<const VariableId> parents) {
  if (parents.empty()) return score_table({1, states(child), counter().marginal(child)}, 1);
  double result = 0;
  TableScorer::score_additions(child, parents.first(parents.size() - 1), parents.last(1),
                               {&result, 1});
  return result;
}

}  // namespace bayes
