#pragma once

#include <span>
#include <vector>

#include "inference/inference.hpp"
#include "predict/observed_row.hpp"
#include "regression/features.hpp"

namespace bayes {

/// A variable as the input of a new regression. Each pooled value is a level of its own.
RegressionInput input_for(const Variable& variable);

/// Reads a regression's inputs out of rows, and has the network guess those that a row lacks.
class RowInputs {
 public:
  /// Each input names a variable. The network and the inputs must outlive this.
  RowInputs(const Network& network, std::span<const RegressionInput> inputs, Context& context);

  VariableId variable_of(std::size_t input) const { return bindings_[input].id; }

  /// Returns the summed shares of the inputs that the row lacks. A number of which only the bin is
  /// known is among them.
  double read(const ObservedRow& row);
  std::span<const InputValue> values() const { return values_; }
  const std::vector<int>& missing() const { return missing_; }

  /// Replaces each unobserved input by its posterior mean, or by its level if one is more likely
  /// than not. What the row says of `target`, if there is one, is ignored, and its posterior is
  /// then `inference.marginal(0)`. False for an impossible row.
  bool guess(const ObservedRow& row, VariableId target, Inference& inference, Context& context);

 private:
  struct Binding {
    VariableId id;
    bool is_binned;
    bool is_number;
    State pooled_state;
    std::vector<InputValue> by_state{};
    std::vector<InputValue> by_pooled_value{};
  };

  double guess_from(std::size_t input, std::span<const double> probabilities) const;

  std::span<const RegressionInput> inputs_;
  Reservation memory_;
  std::vector<Binding> bindings_;
  std::vector<InputValue> values_;
  std::vector<int> missing_;
  Evidence others_{0};
  std::vector<VariableId> wanted_;
};

}  // namespace bayes
