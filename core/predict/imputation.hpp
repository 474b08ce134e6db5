#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/names.hpp"
#include "predict/refinement.hpp"
#include "schema/state_values.hpp"

namespace bayes {

enum class FillRule : std::uint8_t { joint, marginal };

inline constexpr Choice<FillRule> fill_rules[] = {{"joint", FillRule::joint},
                                                  {"marginal", FillRule::marginal}};

/// `draw_number`, in whole months, days or the like where the training intervals were.
double draw_value(const Variable& variable, State bin, Random& random, NumberRange allowed = {});

/// Finds values for the NULLs of one row after another: first by the network, and then as
/// refinement.hpp describes. `tools` must outlive it.
///
/// A NULL that is a state is evidence for the other NULLs, and is then filled in a second pass.
class Imputer {
 public:
  explicit Imputer(FillTools& tools)
      : tools_(tools),
        inference_(tools.inference()),
        refiner_(tools),
        row_(inference_.network().size()) {}

  /// A named method uses the network alone.
  void use_method(const InferenceMethod& method, bool is_named) {
    method_ = method;
    uses_regressions_ = !is_named;
  }

  /// Categories by `rule`, and numbers by their mean. False for an impossible row.
  bool impute(const ObservedRow& row, std::span<const VariableId> nulls, FillRule rule,
              Context& context);

  /// One joint draw; see `Refining` for `world`. False for an impossible row.
  bool draw(const ObservedRow& row, std::span<const VariableId> nulls, Random& random,
            std::uint64_t world, Context& context);

  /// From the last call. A variable that can only be pooled or NULL has none.
  const std::vector<Fill>& fills() const { return fills_; }

 private:
  template <class Pass>
  bool in_two_passes(const Evidence& row, std::span<const VariableId> nulls, const Pass& pass);
  bool fill_by_marginals(Context& context);
  void refine(const ObservedRow& row, const Refining& refining, Context& context);

  FillTools& tools_;
  Inference& inference_;
  Refiner refiner_;
  InferenceMethod method_;
  bool uses_regressions_ = true;
  Evidence row_;
  std::vector<VariableId> wanted_;
  std::vector<VariableId> separately_;
  std::vector<Fill> fills_;
};

}  // namespace bayes
