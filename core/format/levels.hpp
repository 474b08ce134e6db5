#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/scanner.hpp"
#include "schema/variable.hpp"

namespace bayes {

// Netica, Hugin and GeNIe give n intervals as n + 1 bounds. An interval holds its lower bound, two
// equal bounds make a state of one value, and the bounds may descend.

/// The numbers that a file gives for a variable's states.
struct Levels {
  /// One value for each state, or the bounds of their intervals.
  std::vector<double> numbers{};
  bool are_bounds = false;

  // What no format has a place for travels in attributes that other programs keep and ignore. One
  // that no longer fits the variable, after an edit there, is passed over.

  /// The name of the values' type, unless that is `real`.
  std::string type{};
  /// The bounds of a variable whose states are not just its bins in order. A state beyond them
  /// stands for NULL.
  std::vector<double> hidden_bounds{};
};

/// A bound this far from 0 counts as infinite for the mean of its bin. Single precision holds it.
inline constexpr double far_bound = 1e38;

inline constexpr std::string_view type_attribute = "pg_bayes_type";
inline constexpr std::string_view bounds_attribute = "pg_bayes_bounds";

/// Reads the quoted value of either attribute. Returns false, having read nothing, for any other.
bool read_bin_attribute(std::string_view name, Scanner& scanner, Levels& levels);

/// Labels each state that has no label by its level, or else by its position. Levels also say how
/// many states there are, if nothing else has.
void label_states(Variable& variable, const Levels& levels);

/// Throws `malformed_input` unless bounds run one way and fit the number of states.
void validate(const Levels& levels, const Variable& variable);

/// Whether the states must be reversed to become bins.
bool descend(const Levels& levels);

/// Makes a variable binned if its levels are bounds. Its states are in ascending order by now.
void apply_bounds(Variable& variable, const Levels& levels);

/// The position of the interval that holds `value`.
std::optional<State> interval_of(const std::vector<double>& bounds, double value);

/// The levels from which `apply_bounds` restores a variable's cuts; none unless it is binned.
/// `is_reordered` says that the file lists the states in another order.
Levels levels_of(const Variable& variable, bool is_reordered = false);

}  // namespace bayes
