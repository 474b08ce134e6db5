#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "model/rule.hpp"
#include "schema/valid_values.hpp"

namespace bayes {

/// Says what rules leave of a value, given others. A row is one double for each slot: a quantity, a
/// code for a label, or NaN where the value is unknown.
class RuleKeeper {
 public:
  struct Slot {
    int index;
    ValueType type;
    Precision precision;
    /// Of a look-up's plain text; NaN if there is no such value.
    std::function<double(const std::string&)> value_of;
  };

  /// `slot_of` is asked for each variable of each rule.
  RuleKeeper(std::span<const Rule> rules, int slots,
             const std::function<Slot(const std::string&)>& slot_of, Context& context);

  static constexpr int whole_operand_rank = 0;
  static constexpr int usual_rank = 1;
  static constexpr int result_rank = 2;

  struct Constraint {
    /// The one value that a formula or a look-up leaves, if any.
    double fixed = NAN;
    NumberRange range{};
    /// Whether it is the key of a look-up whose value is known.
    bool is_key_of_known = false;
    /// Of a factor whose partner is unknown too: their product, and the precisions of the product
    /// and of the partner.
    double product = NAN;
    const Precision* product_precision = nullptr;
    const Precision* partner_precision = nullptr;

    /// Whether it lies in the range, and leaves the partner a value.
    bool allows(double value) const;
  };
  Constraint on(int slot, std::span<const double> row) const;
  /// The keys of the slot's look-ups that fit the row's known values, ascending.
  std::vector<double> fitting_keys(int slot, std::span<const double> row) const;

  /// Whether a value for an unknown slot, and all that formulas and look-ups then give, keep the
  /// rules that they take part in.
  bool can_follow(int slot, double value, std::vector<double> row) const;

  bool has_rules(int slot) const { return !by_slot_[slot].empty(); }
  /// Whether it is the key of a look-up.
  bool is_key(int slot) const;
  /// Slots are best filled in ascending order of this: what others follow from comes first, and
  /// whole numbers before those that a division may give.
  int rank(int slot) const { return ranks_[slot]; }

  /// None when the row lacks one of the rule's values, or has a key that is new.
  std::optional<bool> is_kept(std::size_t rule, std::span<const double> row) const;
  int count_broken(std::span<const double> row) const;
  /// Of each of the rule's variables.
  const std::vector<Slot>& slots_of(std::size_t rule) const { return rules_[rule].slots; }

 private:
  struct CompiledRule {
    RuleForm form;
    std::vector<Slot> slots{};
    /// Of a sum: the values times these add up to 0.
    std::vector<double> factors{};
    std::map<double, double> lookup{};
    /// The look-up's values, ascending.
    std::vector<double> values{};
    /// Of a partial look-up: the keys that go with any value.
    std::vector<double> free_keys{};
    /// Of an order: the first variable's value that is exempt.
    double exception = NAN;
  };

  /// The value of the rule's variable at `place` that a formula or a look-up gives; NaN if none.
  static double solve(const CompiledRule& rule, std::size_t place, std::span<const double> row);
  static void bound(const CompiledRule& rule, std::size_t place, std::span<const double> row,
                    NumberRange& range);

  Reservation memory_;
  std::vector<CompiledRule> rules_;
  /// The rule, and the slot's place in it.
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> by_slot_;
  std::vector<int> ranks_;
};

/// Whether a formula's result is what its other values give, but for rounding.
inline bool equals_rounded(double result, double computed, double step) {
  constexpr double rounding_of_floats = 1e-6;
  const double slack =
      step > 0 ? 0.51 * step + 1e-12 * std::abs(result) : rounding_of_floats * std::abs(result);
  return std::abs(result - computed) <= slack;
}

/// The unit in which a sum counts a value of that type.
inline double unit_in_sums(ValueType type) {
  return type == ValueType::date ? seconds_per_day : 1;
}

}  // namespace bayes
