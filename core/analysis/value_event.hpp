#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/context.hpp"
#include "schema/state_matcher.hpp"
#include "schema/state_values.hpp"

namespace bayes {

/// What an event or evidence says of one variable's raw value. That can be more than its state: a
/// bin, or the pooled state, holds many values. The matcher must outlive it.
struct ValueSet {
  /// One value among those of its state.
  struct Value {
    State state;
    /// NaN for a pooled value that is no number.
    double number;
    /// Only for a pooled value.
    std::string_view label{};

    /// What tells values apart.
    auto key() const { return std::tuple(state, label, label.empty() ? number : 0); }
  };

  /// Adds what `match` names: one value, or a whole state.
  void add(const Variable& variable, const StateMatcher& matcher, const Match& match);

  /// Either a range, or these.
  std::vector<State> states;
  std::vector<Value> values;
  std::optional<NumberRange> range;
};

/// Per state, the chance that a value in it is one of `asked`, given that it is one of `known`. An
/// empty `known` says nothing. A single value has its share of the training values in its state.
std::vector<double> chances_of(ValueSet asked, ValueSet known, const Variable& variable,
                               const StateMatcher& matcher, Context& context);

/// The likelihood of having observed one of the listed values, scaled so that the largest is 1. If
/// none has a share of the training values, it is 1 for each state that holds one.
std::vector<double> list_likelihood(const ValueSet& listed, const Variable& variable,
                                    const StateMatcher& matcher, Context& context);

}  // namespace bayes
