#pragma once

#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "base/names.hpp"
#include "schema/variable.hpp"

namespace bayes {

/// What a raw value means to a variable.
struct Match {
  /// `unobserved` for an unseen value, and for NULL unless NULL is a state.
  State state = unobserved;
  /// Blank text or NaN.
  bool is_null = false;
  /// Training never saw the number, and `state` is that of its nearest neighbour.
  bool is_near = false;
  /// The value itself, when it is a quantity.
  double number = std::numeric_limits<double>::quiet_NaN();
  /// Its position among the pooled values, if it is one.
  int pooled_value = unobserved;

  bool unseen() const { return state == unobserved && !is_null; }
};

/// The one place where values become states. The variable must outlive the matcher.
class StateMatcher {
 public:
  explicit StateMatcher(const Variable& variable);

  /// By label, then ignoring case and blanks, then as the number, time or boolean that it spells.
  Match text(std::string_view value) const;
  /// A value of any type but text. It is never taken for a state's position.
  Match value(double value, ValueType type) const;
  Match null() const { return {.state = variable_->domain.null_state, .is_null = true}; }

  /// Whether the variable is a category of quantities, such as a count, so that a new number is
  /// like the states beside it. Whole numbers are codes instead when the variable's name says so,
  /// or when they are so many that they would have been binned otherwise.
  bool has_neighbours() const { return !neighbours_.empty(); }
  /// Gives an unseen number the state of its nearest neighbour, the higher of two. This is for
  /// values that were observed, not for those that name a state or teach a model.
  Match or_nearest(Match exact) const {
    return exact.unseen() && has_neighbours() ? nearest(exact.number) : exact;
  }
  /// How far a number that `is_near` lies from its neighbour, in mean distances between states.
  double steps_from_neighbour(const Match& match) const;

  /// The state of `text`, or `unknown_name` with the valid or nearest states.
  State require(std::string_view value) const;
  [[noreturn]] void throw_unknown(std::string_view value) const;

  /// The label of the pooled value that `match` found; empty if it found none.
  std::string_view pooled_label(const Match& match) const;

  /// A pooled value's share of the pooled state, given its label.
  double pooled_share(std::string_view label) const;
  /// The pooled value at a place from 0 up to 1, when each takes its share of that range.
  const std::string& pooled_value_at(double place) const;

  /// The quantity that a state stands for: its bin's mean, or its label read as a number. NaN if
  /// it has none.
  double number_of(State state) const { return numbers_[state]; }

 private:
  /// Ascending.
  using StatesByNumber = std::vector<std::pair<double, State>>;

  static State only_state_at(const StatesByNumber& states, double number);
  void find_neighbours();
  Match nearest(double number) const;
  void index_time(std::string_view label, State state);
  State state_of_time_text(std::string_view text) const;
  double as_trained(double number) const;
  State state_of_label(int label) const;
  int pooled_value_of(std::optional<int> label) const;
  Match of_number(State state, double number) const;
  State state_of_number(double number) const;
  State state_of_boolean(bool truth) const;

  const Variable* variable_;
  /// The states, then the pooled values.
  NameIndex labels_;
  std::vector<double> numbers_;
  /// The weight of each pooled value and of those before it.
  std::vector<double> pooled_sums_;
  StatesByNumber by_number_;
  /// The finite states, if `has_neighbours`.
  StatesByNumber neighbours_;
  /// The labels of a text variable that spell times.
  StatesByNumber by_moment_;
  StatesByNumber by_interval_;
  State by_truth_[2] = {unobserved, unobserved};
};

}  // namespace bayes
