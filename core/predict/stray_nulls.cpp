#include "predict/stray_nulls.hpp"

#include <algorithm>

namespace bayes {
namespace {

/// A NULL is stray if its chance is below both of these, the second as a share of its usual rate.
constexpr double stray_chance = 0.01;
constexpr double stray_share = 0.1;

}  // namespace

StrayNulls::StrayNulls(Inference& inference, VariableId target, std::span<const VariableId> inputs)
    : inference_(inference), target_(target) {
  std::ranges::copy_if(inputs, std::back_inserter(nullable_), [&](VariableId id) {
    return id != target && inference.network().variable(id).domain.null_state != unobserved;
  });
}

bool StrayNulls::is_stray(const ObservedRow& row, VariableId id, Context& context) {
  const Network& network = inference_.network();
  const Variable& variable = network.variable(id);
  const double limit = std::min(stray_chance, stray_share * variable.codec.null_fraction);
  others_.states = row.evidence.states;
  probabilities_.resize(variable.size());
  for (State state = 0; state < network.states(target_); ++state) {
    context.poll();
    others_.states[target_] = state;
    if (inference_.posterior(others_, id, probabilities_, ExactOptions{}, context) &&
        probabilities_[variable.domain.null_state] >= limit) {
      return false;
    }
  }
  return true;
}

const ObservedRow& StrayNulls::without_them(const ObservedRow& row, Context& context) {
  const ObservedRow* result = &row;
  for (const VariableId id : nullable_) {
    if (row.evidence.states[id] != inference_.network().variable(id).domain.null_state ||
        !is_stray(row, id, context)) {
      continue;
    }
    if (result == &row) result = &(cleared_ = row);
    cleared_.evidence.states[id] = unobserved;
  }
  return *result;
}

}  // namespace bayes
