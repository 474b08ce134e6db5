#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "predict/fill_tools.hpp"

// Improves the values that the network has given a row, one after another.
//
// A value that a formula or a look-up determines is computed. Another is predicted anew where its
// variable has a regression, and is held within what the orders leave. Each drawn value is evidence
// for those after it, which by the chain rule makes one joint draw. A best guess is not, except
// that categories may be asked to fit each other.
//
// A value that was chosen freely may leave a look-up no key, as a quantity does by which the total
// gives no product's price. If the fills break a rule, they are therefore made again with the keys
// first, each among those whose consequences keep the rules.

namespace bayes {

struct Refining {
  enum class Aim : std::uint8_t {
    each_best,   ///< The likeliest categories one by one, and means.
    joint_best,  ///< The same, but each category given those before it.
    draw,
    /// The fills are a draw from the network, whose states stand until their numbers are drawn
    /// anew.
    numbers_of_draw
  };

  Aim aim;
  bool uses_regressions = true;
  /// For the draws.
  Random* random = nullptr;
  /// Draws with the same one share a draw of the regressions' own errors, as multiple imputation
  /// needs (Rubin, 1987). 0 for none.
  std::uint64_t world = 0;
};

class Refiner {
 public:
  explicit Refiner(FillTools& tools) : tools_(tools), row_(tools.model().network.size()) {}

  bool has_work(const Refining& refining) const {
    return !tools_.model().rules.empty() ||
           (refining.uses_regressions && !tools_.model().regressions.empty());
  }

  /// `row` has the values that are given, and `fills` those of other variables.
  void refine(const ObservedRow& row, std::span<Fill> fills, const Refining& refining,
              Context& context);

 private:
  void refine_once(std::span<Fill> fills, Context& context);
  void read_given(const ObservedRow& row, Context& context);
  bool predicts(VariableId id) const;
  void refine_fill(Fill& fill, const RuleKeeper::Constraint& constraint, Context& context);
  void refine_number(Fill& fill, NumberRange range, Context& context);
  double drawn_number(const Fill& fill, Predictor& predictor, NumberRange range, Context& context);
  double shared_error(const Predictor& predictor, Context& context) const;
  void refine_factor(Fill& fill, const RuleKeeper::Constraint& constraint);
  void refine_category(Fill& fill, const RuleKeeper::Constraint& constraint, Context& context);
  bool choose_key(Fill& fill, NumberRange range, Context& context);
  bool is_informative_null(VariableId id) const;
  void accept(const Fill& fill);
  bool draws() const { return refining_.random != nullptr; }

  FillTools& tools_;
  Refining refining_{};
  bool takes_keys_first_ = false;
  ObservedRow row_;
  /// As the rules take them.
  std::vector<double> values_;
  std::vector<Fill*> open_;
  std::vector<Fill> first_fills_;
  std::vector<Fill> best_fills_;
  std::vector<double> chances_;
};

}  // namespace bayes
