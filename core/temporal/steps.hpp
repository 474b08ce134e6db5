#pragma once

#include <span>
#include <vector>

#include "data/dataset.hpp"
#include "model/slices.hpp"
#include "regression/features.hpp"
#include "temporal/timeline.hpp"

namespace bayes {

/// An unobserved value that is not to be inferred either. No family that holds it counts.
inline constexpr State left_out = -2;

/// The values at one step. A `Slot` reaches those before it.
struct StepValues {
  const State* states;
  /// Null when no variable keeps numbers.
  const double* numbers;
  int width;

  std::ptrdiff_t offset(Slot slot) const {
    return slot.variable - std::ptrdiff_t{slot.lag} * width;
  }
  State state(Slot slot) const { return states[offset(slot)]; }
  double number(Slot slot) const { return numbers[offset(slot)]; }
  StepValues operator+(std::ptrdiff_t steps) const {
    return {states + steps * width, numbers != nullptr ? numbers + steps * width : nullptr, width};
  }
};

/// The values of some variables, step after step. A continuous one has the state 0 if it is known.
class Steps {
 public:
  /// Nothing is observed.
  Steps(std::span<const Variable> variables, std::size_t size, Context& context);

  std::size_t size() const { return states_.size() / width_; }
  int width() const { return width_; }
  StepValues at(std::size_t step) const {
    return StepValues{states_.data(), numbers_.empty() ? nullptr : numbers_.data(), width_} +
           static_cast<std::ptrdiff_t>(step);
  }
  State state(std::size_t step, VariableId id) const { return states_[step * width_ + id]; }
  /// NaN unless it is known.
  double number(std::size_t step, VariableId id) const {
    return numbers_.empty() ? no_value : numbers_[step * width_ + id];
  }
  void set(std::size_t step, VariableId id, State state, double number = no_value) {
    states_[step * width_ + id] = state;
    if (!numbers_.empty()) numbers_[step * width_ + id] = number;
  }
  void copy(std::size_t step, VariableId id, const Steps& from, std::size_t from_step) {
    set(step, id, from.state(from_step, id), from.number(from_step, id));
  }
  /// By variable, whether any step lacks it.
  std::vector<bool> ever_unobserved(Context& context) const;

 private:
  int width_;
  Reservation memory_;
  std::vector<State> states_;
  std::vector<double> numbers_;
};

/// The variables of a dynamic network, without its other nodes.
std::vector<Variable> variables_of(const Slices& slices);

/// Those of the calendar that these times are long and fine enough for.
std::vector<Variable> calendar_for(const Timeline& timeline);
/// In UTC, and from 0. `part` is a position in `calendar_names`. Unobserved for NaN.
State calendar_part(std::size_t part, double time);
/// The same for a variable of the calendar.
State calendar_state(const Variable& variable, double time);

/// Columns match variables by name, and the calendar comes from the times.
Steps read_steps(std::span<const Variable> variables, const RawTable& table,
                 const Timeline& timeline, Context& context);

/// Gives a constant its last known value at every step of its series. Warns of those that change.
void fill_constants(Steps& steps, std::span<const Variable> variables,
                    const std::vector<bool>& is_constant, const Timeline& timeline,
                    Context& context);

/// A row for each listed step, and a column for each slot. No slot reaches before its series.
Dataset window_rows(std::span<const Variable> variables, const Steps& steps,
                    std::span<const Slot> slots, std::span<const std::size_t> listed,
                    Context& context);

/// A source, as a dynamic model sees it. The two must outlive it.
struct Series {
  Series(const Slices& slices, Timeline ordered, const SeriesRows& rows, Context& context);
  Series(const Slices& slices, Clock clock, const SeriesRows& rows, Context& context)
      : Series(slices, Timeline(rows, clock, context), rows, context) {}

  const SeriesRows& source;
  Timeline timeline;
  Steps steps;
};

}  // namespace bayes
