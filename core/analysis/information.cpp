#include "analysis/information.hpp"

#include <algorithm>
#include <cmath>

namespace bayes {
namespace {

double divergence_in_bits(std::span<const double> after, std::span<const double> before) {
  double bits = 0;
  for (std::size_t state = 0; state < after.size(); ++state) {
    if (after[state] > 0 && before[state] > 0)
      bits += after[state] * std::log2(after[state] / before[state]);
  }
  return bits;
}

}  // namespace

std::vector<InformationValue> value_of_information(const Network& network, Inference& inference,
                                                   VariableId target, const Evidence& evidence,
                                                   Context& context) {
  std::vector<VariableId> asked;
  std::vector<InformationValue> values;
  for (VariableId id = 0; id < network.size(); ++id) {
    if (id == target || evidence.states[id] != unobserved || network.variable(id).is_hidden())
      continue;
    asked.push_back(id);
    values.push_back({id, 0});
  }
  asked.push_back(target);
  const Marginals before = inference.posterior(evidence, asked, context);

  // I(T; X) is the mean, over the target's states, of how far each moves X's distribution.
  Evidence supposed = without(evidence, target);
  for (State state = 0; state < network.states(target); ++state) {
    context.progress("weighing observations", 1.0 * state / network.states(target));
    const double chance = before.back()[state];
    if (chance == 0) continue;
    supposed.states[target] = state;
    const Marginals after = inference.posterior(supposed, asked, context);
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index].bits += chance * divergence_in_bits(after[index], before[index]);
    }
  }

  // Rounding must not rank independent variables, or give them a value.
  constexpr double rounding = 1e-14;
  for (InformationValue& value : values) {
    if (value.bits < rounding) value.bits = 0;
  }
  std::ranges::sort(values, [&](const InformationValue& left, const InformationValue& right) {
    if (left.bits != right.bits) return left.bits > right.bits;
    return network.variable(left.variable).name < network.variable(right.variable).name;
  });
  return values;
}

}  // namespace bayes
