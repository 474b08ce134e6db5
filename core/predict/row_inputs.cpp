#include "predict/row_inputs.hpp"

#include <algorithm>

#include "base/members.hpp"
#include "schema/state_matcher.hpp"

namespace bayes {
namespace {

constexpr InputValue unknown_input{.is_guess = true};

}  // namespace

RegressionInput input_for(const Variable& variable) {
  RegressionInput input{.name = variable.name};
  if (variable.is_binned() || StateMatcher(variable).has_neighbours()) return input;
  input.levels = variable.domain.states;
  if (const State pooled = variable.domain.pooled_state; pooled != unobserved) {
    const std::vector<std::string>& values = variable.codec.pooled_values;
    input.levels.erase(input.levels.begin() + pooled);
    input.levels.insert(input.levels.end(), values.begin(), values.end());
    input.levels.resize(std::min<std::size_t>(input.levels.size(), max_states));
  }
  return input;
}

RowInputs::RowInputs(const Network& network, std::span<const RegressionInput> inputs,
                     Context& context)
    : inputs_(inputs), values_(inputs.size()) {
  std::size_t bytes = 0;
  for (const RegressionInput& input : inputs) bytes += 3 * heap_bytes(input) + 512;
  memory_ = context.reserve(static_cast<double>(bytes), "the inputs of a regression");
  for (const RegressionInput& input : inputs) {
    context.poll();
    const VariableId id = network.names().require(input.name, "variable");
    const Variable& variable = network.variable(id);
    const bool is_number = input.levels.empty();
    Binding& binding = bindings_.emplace_back(
        Binding{id, is_number && variable.is_binned(), is_number, variable.domain.pooled_state});
    const NameIndex levels(input.levels);
    const auto value_of = [&](const std::string& label) {
      const auto found = is_number ? parse_value(label, variable.codec.type)
                                   : std::optional<double>(levels.find_exact(label));
      return found ? InputValue{*found} : unknown_input;
    };
    for (State state = 0; state < variable.size(); ++state) {
      if (is_number && state == variable.domain.null_state) {
        binding.by_state.emplace_back();
      } else if (binding.is_binned) {
        binding.by_state.push_back({variable.codec.bins[state].mean, true});
      } else {
        binding.by_state.push_back(value_of(variable.domain.states[state]));
      }
    }
    for (const std::string& label : variable.codec.pooled_values)
      binding.by_pooled_value.push_back(value_of(label));
  }
}

double RowInputs::read(const ObservedRow& row) {
  missing_.clear();
  double missing_share = 0;
  for (std::size_t input = 0; input < bindings_.size(); ++input) {
    const Binding& binding = bindings_[input];
    const State state = row.evidence.states[binding.id];
    const double number = row.evidence.numbers[binding.id];
    InputValue& value = values_[input];
    if (state == unobserved) {
      value = unknown_input;
    } else if (binding.is_binned && !std::isnan(number)) {
      value = {number};
    } else if (state == binding.pooled_state && row.pooled_values[binding.id] != unobserved) {
      value = binding.by_pooled_value[row.pooled_values[binding.id]];
    } else {
      value = binding.by_state[state];
    }
    if (!value.is_guess) continue;
    missing_.push_back(static_cast<int>(input));
    missing_share += inputs_[input].share;
  }
  return missing_share;
}

double RowInputs::guess_from(std::size_t input, std::span<const double> probabilities) const {
  const Binding& binding = bindings_[input];
  if (!binding.is_number && inputs_[input].levels.size() > 2) {
    const auto likeliest = std::ranges::max_element(probabilities);
    return *likeliest > 0.5 ? binding.by_state[likeliest - probabilities.begin()].value : no_value;
  }
  double sum = 0;
  double total = 0;
  for (std::size_t state = 0; state < probabilities.size(); ++state) {
    if (!std::isfinite(binding.by_state[state].value)) continue;
    sum += probabilities[state] * binding.by_state[state].value;
    total += probabilities[state];
  }
  return sum / total;
}

bool RowInputs::guess(const ObservedRow& row, VariableId target, Inference& inference,
                      Context& context) {
  others_.states = row.evidence.states;
  others_.likelihoods = row.evidence.likelihoods;
  if (target != unobserved) others_ = without(std::move(others_), target);
  const auto is_open = [&](int input) { return others_.states[variable_of(input)] == unobserved; };
  wanted_.assign(target == unobserved ? 0 : 1, target);
  std::size_t place = wanted_.size();
  for (const int input : missing_) {
    if (is_open(input)) wanted_.push_back(variable_of(input));
  }
  if (!inference.solve_marginals(others_, wanted_, ExactOptions{}, context)) return false;
  for (const int input : missing_) {
    if (is_open(input)) values_[input].value = guess_from(input, inference.marginal(place++));
  }
  return true;
}

}  // namespace bayes
