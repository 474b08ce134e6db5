#include "analysis/imputation.hpp"

#include "network/state_values.hpp"

namespace bayes {

/// Runs `pass` on `wanted_`: first the unobserved NULLs, then those that are a state.
template <class Pass>
bool Imputer::in_two_passes(const Evidence& row, std::span<const VariableId> nulls,
                            const Pass& pass) {
  row_.states = row.states;
  fills_.clear();
  for (const bool null_is_state : {false, true}) {
    wanted_.clear();
    for (const VariableId id : nulls) {
      if ((row.states[id] != unobserved) != null_is_state) continue;
      wanted_.push_back(id);
      row_.states[id] = unobserved;
    }
    if (!wanted_.empty() && !pass()) return false;
  }
  return true;
}

bool Imputer::fill_by_marginals(const InferenceMethod& method, Context& context) {
  if (separately_.empty()) return true;
  if (!inference_.solve_marginals(row_, separately_, method, context)) return false;
  for (std::size_t index = 0; index < separately_.size(); ++index) {
    const VariableId id = separately_[index];
    const Variable& variable = inference_.network().variable(id);
    const std::span<const double> marginal = inference_.marginal(index);
    Fill fill{id, likeliest_ordinary_state(variable, marginal)};
    if (fill.state == unobserved) continue;
    if (variable.kind == VariableKind::binned) {
      fill.number = valid_number(mean_of_bins(variable, marginal), variable.type);
      fill.state = variable.bin_of(fill.number);
    }
    fills_.push_back(fill);
  }
  return true;
}

bool Imputer::impute(const Evidence& row, std::span<const VariableId> nulls, FillRule rule,
                     const InferenceMethod& method, Context& context) {
  return in_two_passes(row, nulls, [&] {
    separately_.clear();
    std::erase_if(wanted_, [&](VariableId id) {
      const bool alone = rule == FillRule::marginal ||
                         inference_.network().variable(id).kind == VariableKind::binned;
      if (alone) separately_.push_back(id);
      return alone;
    });
    if (!fill_by_marginals(method, context)) return false;
    if (wanted_.empty()) return true;
    if (!inference_.fill_likeliest(row_, wanted_, method, context)) return false;
    for (const VariableId id : wanted_) fills_.push_back({id, row_.states[id]});
    return true;
  });
}

bool Imputer::draw(const Evidence& row, std::span<const VariableId> nulls,
                   const InferenceMethod& method, Random& random, Context& context) {
  return in_two_passes(row, nulls, [&] {
    if (!inference_.fill_random(row_, wanted_, method, random, context)) return false;
    for (const VariableId id : wanted_) {
      const Variable& variable = inference_.network().variable(id);
      Fill fill{id, row_.states[id]};
      if (variable.kind == VariableKind::binned)
        fill.number = draw_number(variable, fill.state, random);
      fills_.push_back(fill);
    }
    return true;
  });
}

}  // namespace bayes
