#include "format/levels.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "format/written_states.hpp"
#include "schema/value.hpp"

namespace bayes {
namespace {

constexpr double open_bound = std::numeric_limits<double>::infinity();

double just_above(double value) {
  return std::nextafter(value, open_bound);
}

/// False when a bound is NaN.
template <class Order>
bool run_one_way(const std::vector<double>& bounds, Order order) {
  return std::adjacent_find(bounds.begin(), bounds.end(), std::not_fn(order)) == bounds.end();
}

std::string level_label(const Levels& levels, std::size_t state) {
  const auto text = [](double number) { return format_value(number, ValueType::real); };
  if (!levels.are_bounds) return text(levels.numbers[state]);
  const auto [lower, upper] = std::minmax(levels.numbers[state], levels.numbers[state + 1]);
  return text(lower) + " to " + text(upper);
}

/// Cuts ascend strictly, so a state of one value ends at the next number that a double can hold.
void set_bounds(Variable& variable, const std::vector<double>& bounds) {
  std::vector<double> cuts;
  for (std::size_t bound = 1; bound + 1 < bounds.size(); ++bound) {
    cuts.push_back(std::max(bounds[bound], just_above(cuts.empty() ? bounds[0] : cuts.back())));
  }
  set_written_cuts(variable, std::move(cuts));
  for (std::size_t bin = 0; bin < variable.codec.bins.size(); ++bin) {
    if (bounds[bin] <= -far_bound || bounds[bin + 1] >= far_bound) continue;
    variable.codec.bins[bin].mean = std::midpoint(bounds[bin], bounds[bin + 1]);
  }
}

std::vector<double> bounds_of(const Variable& variable) {
  const std::vector<double>& cuts = variable.codec.cuts;
  const double first_mean = variable.codec.bins.front().mean;
  const bool starts_with_point = !cuts.empty() && cuts.front() == just_above(first_mean);
  std::vector<double> bounds{starts_with_point ? first_mean : -open_bound};
  double previous = bounds.front();
  for (const double cut : cuts) {
    bounds.push_back(cut == just_above(previous) ? bounds.back() : cut);
    previous = cut;
  }
  bounds.push_back(open_bound);
  return bounds;
}

}  // namespace

bool read_bin_attribute(std::string_view name, Scanner& scanner, Levels& levels) {
  if (name == type_attribute) levels.type = scanner.name("a type");
  if (name == bounds_attribute) levels.hidden_bounds = scanner.quoted_numbers();
  return name == type_attribute || name == bounds_attribute;
}

void label_states(Variable& variable, const Levels& levels) {
  const std::size_t given = levels.numbers.size();
  const std::size_t count = given - (levels.are_bounds && given > 0 ? 1 : 0);
  std::vector<std::string>& states = variable.domain.states;
  if (states.empty()) states.resize(std::min<std::size_t>(count, max_states + 1));
  // The caller refuses so many.
  if (states.size() > max_states) return;
  for (std::size_t state = 0; state < states.size(); ++state) {
    if (!states[state].empty()) continue;
    states[state] = count == states.size() ? level_label(levels, state) : std::to_string(state);
  }
}

void validate(const Levels& levels, const Variable& variable) {
  const std::vector<double>& bounds = levels.numbers;
  if (!levels.are_bounds || bounds.empty()) return;
  const auto refuse = [&](const std::string& fault) {
    throw Error(ErrorKind::malformed_input,
                fmt::format("variable {} has {}", quote(variable.name), fault));
  };
  if (std::ssize(bounds) != variable.size() + 1) {
    refuse(fmt::format("{} bounds for {} intervals, which need {}", bounds.size(), variable.size(),
                       variable.size() + 1));
  }
  if (!run_one_way(bounds, std::less_equal()) && !run_one_way(bounds, std::greater_equal())) {
    refuse("bounds that neither ascend nor descend");
  }
  if (std::count(bounds.begin(), bounds.end(), open_bound) > 1) {
    refuse("an interval that starts at infinity");
  }
}

bool descend(const Levels& levels) {
  return levels.are_bounds && !levels.numbers.empty() &&
         levels.numbers.front() > levels.numbers.back();
}

void apply_bounds(Variable& variable, const Levels& levels) {
  const std::vector<double>& hidden = levels.hidden_bounds;
  const auto other_states = variable.size() - (std::ssize(hidden) - 1);
  if (descend(levels)) {
    set_bounds(variable, {levels.numbers.rbegin(), levels.numbers.rend()});
  } else if (levels.are_bounds && !levels.numbers.empty()) {
    set_bounds(variable, levels.numbers);
  } else if (hidden.size() > 1 && (other_states == 0 || other_states == 1) &&
             run_one_way(hidden, std::less_equal())) {
    if (other_states == 1) variable.domain.null_state = variable.size() - 1;
    set_bounds(variable, hidden);
  } else {
    return;
  }
  for (const auto& [name, type] : value_types) {
    if (name == levels.type && is_quantity(type)) variable.codec.type = type;
  }
}

std::optional<State> interval_of(const std::vector<double>& bounds, double value) {
  std::optional<State> found;
  for (State state = 0; state + 1 < std::ssize(bounds); ++state) {
    const auto [lower, upper] = std::minmax(bounds[state], bounds[state + 1]);
    if (lower == value && upper == value) return state;
    const bool is_highest = upper == std::max(bounds.front(), bounds.back());
    if (lower <= value && (value < upper || (is_highest && value == upper))) found = state;
  }
  return found;
}

Levels levels_of(const Variable& variable, bool is_reordered) {
  Levels levels;
  if (!variable.is_binned()) return levels;
  if (variable.codec.type != ValueType::real)
    levels.type = name_of(variable.codec.type, value_types);
  levels.are_bounds = !is_reordered && variable.domain.null_state == unobserved;
  (levels.are_bounds ? levels.numbers : levels.hidden_bounds) = bounds_of(variable);
  return levels;
}

}  // namespace bayes
