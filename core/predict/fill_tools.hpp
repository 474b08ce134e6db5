#pragma once

#include <memory>

#include "model/model.hpp"
#include "predict/fill.hpp"
#include "predict/predictor.hpp"
#include "predict/rule_keeper.hpp"

namespace bayes {

/// What has been compiled from one model to predict and fill its variables, each part on first use.
/// For one thread; the model and the inference must outlive it.
class FillTools {
 public:
  FillTools(const Model& model, Inference& inference);

  const Model& model() const { return model_; }
  Inference& inference() const { return inference_; }
  bool has_regression(VariableId id) const { return regressions_[id] != nullptr; }

  /// With the variable's regression, if it has one, and the default method.
  Predictor& predictor(VariableId id, Context& context);
  /// Of a binned variable.
  const ValidValues& valid_values(VariableId id);
  const StateMatcher& matcher(VariableId id);
  /// Its slots are the variables.
  const RuleKeeper& rules(Context& context);

  /// A fill as `rules` takes it, and back.
  double rule_value(const Fill& fill);
  Fill fill_for(VariableId id, double rule_value);

 private:
  const Model& model_;
  Inference& inference_;
  std::vector<const Regression*> regressions_;
  std::vector<std::unique_ptr<Predictor>> predictors_;
  std::vector<std::unique_ptr<ValidValues>> valid_values_;
  std::vector<std::unique_ptr<StateMatcher>> matchers_;
  std::optional<RuleKeeper> rules_;
};

}  // namespace bayes
