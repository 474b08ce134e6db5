#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/names.hpp"
#include "inference/inference.hpp"
#include "schema/state_values.hpp"

namespace bayes {

enum class FillRule : std::uint8_t { joint, marginal };

inline constexpr Choice<FillRule> fill_rules[] = {{"joint", FillRule::joint},
                                                  {"marginal", FillRule::marginal}};

/// A value for one variable: a category's state, or a binned variable's state and number.
struct Fill {
  VariableId variable;
  State state;
  double number = std::numeric_limits<double>::quiet_NaN();
};

/// `draw_number`, in whole months, days or the like where the training intervals were.
double draw_value(const Variable& variable, State bin, Random& random, NumberRange allowed = {});

/// Finds values for the NULLs of one row after another. `inference` must outlive it.
///
/// A NULL that is a state is evidence for the other NULLs, and is then filled in a second pass.
class Imputer {
 public:
  explicit Imputer(Inference& inference)
      : inference_(inference), row_(inference.network().size()) {}

  /// Categories by `rule`, and numbers by their posterior mean. False for an impossible row.
  bool impute(const Evidence& row, std::span<const VariableId> nulls, FillRule rule,
              const InferenceMethod& method, Context& context);

  /// One joint draw from the posterior. False for an impossible row.
  bool draw(const Evidence& row, std::span<const VariableId> nulls, const InferenceMethod& method,
            Random& random, Context& context);

  /// From the last call. A variable that can only be pooled or NULL has none.
  const std::vector<Fill>& fills() const { return fills_; }

 private:
  template <class Pass>
  bool in_two_passes(const Evidence& row, std::span<const VariableId> nulls, const Pass& pass);
  bool fill_by_marginals(const InferenceMethod& method, Context& context);

  Inference& inference_;
  Evidence row_;
  std::vector<VariableId> wanted_;
  std::vector<VariableId> separately_;
  std::vector<Fill> fills_;
};

}  // namespace bayes
