#include "predict/fill_tools.hpp"

namespace bayes {

FillTools::FillTools(const Model& model, Inference& inference)
    : model_(model),
      inference_(inference),
      regressions_(model.network.size()),
      predictors_(model.network.size()),
      valid_values_(model.network.size()),
      matchers_(model.network.size()) {
  for (const Regression& regression : model.regressions)
    regressions_[model.network.names().require(regression.variable, "variable")] = &regression;
}

Predictor& FillTools::predictor(VariableId id, Context& context) {
  if (!predictors_[id])
    predictors_[id] =
        std::make_unique<Predictor>(inference_, id, regressions_[id], ExactOptions{}, context);
  return *predictors_[id];
}

const ValidValues& FillTools::valid_values(VariableId id) {
  if (!valid_values_[id])
    valid_values_[id] = std::make_unique<ValidValues>(model_.network.variable(id));
  return *valid_values_[id];
}

const StateMatcher& FillTools::matcher(VariableId id) {
  if (!matchers_[id]) matchers_[id] = std::make_unique<StateMatcher>(model_.network.variable(id));
  return *matchers_[id];
}

const RuleKeeper& FillTools::rules(Context& context) {
  if (rules_) return *rules_;
  const auto slot_of = [this](const std::string& name) {
    const VariableId id = model_.network.names().require(name, "variable");
    const Variable& variable = model_.network.variable(id);
    std::vector<double> numbers;
    for (State state = 0; !variable.is_binned() && state < variable.ordinary_states(); ++state)
      numbers.push_back(matcher(id).number_of(state));
    return RuleKeeper::Slot{
        id, variable.codec.type,
        variable.is_binned() ? valid_values(id).precision()
                             : Precision(numbers, variable.codec.type),
        [this, id](const std::string& text) {
          // Rules have plain text, whatever the column's notation.
          const ValueType type = model_.network.variable(id).codec.type;
          if (is_quantity(type)) return parse_value(text, type).value_or(no_value);
          const Match match = matcher(id).text(text);
          return rule_value({id, match.state, match.number, match.pooled_value});
        }};
  };
  return rules_.emplace(model_.rules, model_.network.size(), slot_of, context);
}

double FillTools::rule_value(const Fill& fill) {
  const Variable& variable = model_.network.variable(fill.variable);
  if (fill.state == unobserved || fill.state == variable.domain.null_state) return no_value;
  const bool is_pooled = fill.state == variable.domain.pooled_state;
  if (!is_quantity(variable.codec.type)) {
    if (!is_pooled) return fill.state;
    return fill.pooled_value == unobserved ? no_value : variable.size() + fill.pooled_value;
  }
  if (variable.is_binned() || !std::isnan(fill.number)) return fill.number;
  if (!is_pooled || fill.pooled_value == unobserved)
    return matcher(fill.variable).number_of(fill.state);
  return parse_value(variable.codec.pooled_values[fill.pooled_value], variable.codec.type)
      .value_or(no_value);
}

Fill FillTools::fill_for(VariableId id, double rule_value) {
  const Variable& variable = model_.network.variable(id);
  if (is_quantity(variable.codec.type)) {
    const Match match = matcher(id).or_nearest(matcher(id).value(rule_value, variable.codec.type));
    return {id, match.state, variable.is_binned() || match.is_near ? rule_value : no_value,
            match.pooled_value};
  }
  const auto code = static_cast<State>(rule_value);
  if (code < variable.size()) return {id, code};
  return {id, variable.domain.pooled_state, no_value, code - variable.size()};
}

}  // namespace bayes
