#include "inference/exact/likeliest_search.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "inference/exact/plan_runner.hpp"

namespace bayes {
namespace {

/// About as much work as a cached plan takes.
constexpr int descents_per_variable = 8;

}  // namespace

bool LikeliestSearch::list_terms(const Component& component, std::span<const State> row) {
  for (std::size_t depth = 0; depth < component.variables.size(); ++depth)
    depths_[component.variables[depth]] = static_cast<std::uint8_t>(depth);
  first_terms_.fill(none);
  terms_.clear();
  for (const int index : component.factors) {
    const FactorGraph::Factor& factor = graph_->factor(index);
    if (factor.is_sparse()) return false;
    Term& term = terms_.emplace_back(Term{factor.values.data(), {}, none});
    std::uint8_t last = 0;
    // Without a branch, since NULLs follow no pattern.
    for (const auto [variable, stride] : graph_->members(index)) {
      const State state = row[variable];
      const std::uint32_t is_missing = state == unobserved ? 1 : 0;
      const auto depth = static_cast<std::uint8_t>(depths_[variable] * is_missing);
      term.values += static_cast<std::size_t>(std::max(state, 0)) * stride;
      term.strides[depth] += stride * is_missing;
      last = std::max(last, depth);
    }
    term.next = std::exchange(first_terms_[last], static_cast<int>(terms_.size()) - 1);
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): at most `most_variables` deep.
void LikeliestSearch::descend(std::size_t depth, double weight) {
  if (--descents_left_ < 0) return;
  std::array<double, most_states>
      all_weights;  // NOLINT(*-member-init): filled as far as it is used.
  const std::span weights(all_weights.data(), allowed_[depth]);
  std::ranges::fill(weights, weight);
  for (int index = first_terms_[depth]; index != none; index = terms_[index].next) {
    const Term& term = terms_[index];
    const double* value =
        term.values + std::inner_product(states_.begin(), states_.end(), term.strides.begin(), 0U);
    for (std::size_t state = 0; state < weights.size(); ++state)
      weights[state] *= value[state * term.strides[depth]];
  }
  for (auto best = std::ranges::max_element(weights); *best > best_weight_;
       best = std::ranges::max_element(weights)) {
    states_[depth] = static_cast<std::uint32_t>(best - weights.begin());
    if (depth + 1 == allowed_.size()) {
      best_weight_ = *best;
      best_states_ = states_;
      break;
    }
    descend(depth + 1, std::exchange(*best, 0));
  }
  states_[depth] = 0;
}

std::optional<double> LikeliestSearch::fill(const Component& component,
                                            std::span<const int> allowed,
                                            std::span<const State> row, std::span<State> filled) {
  const auto is_searchable = [](int states) { return states > 0 && states <= most_states; };
  if (!std::ranges::all_of(allowed, is_searchable) || !list_terms(component, row))
    return std::nullopt;
  allowed_ = allowed;
  best_weight_ = 0;
  descents_left_ = descents_per_variable * static_cast<int>(allowed.size());
  descend(0, 1);
  // A plan tells zero from underflow.
  if (descents_left_ < 0 || best_weight_ < smallest_safe_total) return std::nullopt;
  for (std::size_t depth = 0; depth < allowed.size(); ++depth)
    filled[component.variables[depth]] = static_cast<State>(best_states_[depth]);
  return best_weight_;
}

}  // namespace bayes
