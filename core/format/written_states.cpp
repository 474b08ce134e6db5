#include "format/written_states.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "base/value.hpp"

namespace bayes {

void set_written_cuts(Variable& variable, std::vector<double> cuts) {
  variable.kind = VariableKind::binned;
  if (!is_quantity(variable.type)) variable.type = ValueType::real;
  variable.bins.assign(cuts.size() + 1, {});
  for (std::size_t bin = 1; bin < cuts.size(); ++bin) {
    variable.bins[bin].mean = std::midpoint(cuts[bin - 1], cuts[bin]);
  }
  if (!cuts.empty()) {
    // An open bin is taken to be as wide as its neighbour.
    const bool has_inner = cuts.size() > 1;
    variable.bins.front().mean =
        cuts.front() - (has_inner ? variable.bins[1].mean - cuts.front() : 1);
    variable.bins.back().mean =
        cuts.back() + (has_inner ? cuts.back() - variable.bins[cuts.size() - 1].mean : 1);
  }
  variable.cuts = std::move(cuts);
}

std::vector<std::string> numbered_states(std::size_t count) {
  std::vector<std::string> states;
  while (states.size() < count) states.push_back(std::to_string(states.size()));
  return states;
}

bool lacks_labels(const std::vector<std::string>& states) {
  return std::all_of(states.begin(), states.end(), [](const auto& label) { return label.empty(); });
}

void apply_levels(Variable& variable, const std::vector<double>& levels, bool are_bounds) {
  if (levels.size() < (are_bounds ? 2 : 1) || levels.size() > max_states) return;
  const std::size_t count = levels.size() - (are_bounds ? 1 : 0);
  if (lacks_labels(variable.states)) {
    variable.states.clear();
    for (std::size_t state = 0; state < count; ++state) {
      std::string& label =
          variable.states.emplace_back(format_value(levels[state], ValueType::real));
      if (are_bounds) label += " to " + format_value(levels[state + 1], ValueType::real);
    }
  }
  const bool ascend =
      std::adjacent_find(levels.begin(), levels.end(), std::not_fn(std::less())) == levels.end();
  if (are_bounds && ascend && variable.states.size() == count) {
    set_written_cuts(variable, {levels.begin() + 1, levels.end() - 1});
  }
}

}  // namespace bayes
