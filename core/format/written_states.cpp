#include "format/written_states.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "schema/value.hpp"

namespace bayes {

void set_written_cuts(Variable& variable, std::vector<double> cuts) {
  variable.set_kind(VariableKind::binned);
  if (!is_quantity(variable.codec.type)) variable.codec.type = ValueType::real;
  variable.codec.bins.assign(cuts.size() + 1, {});
  for (std::size_t bin = 1; bin < cuts.size(); ++bin) {
    variable.codec.bins[bin].mean = std::midpoint(cuts[bin - 1], cuts[bin]);
  }
  if (!cuts.empty()) {
    // An open bin is taken to be as wide as its neighbour.
    const bool has_inner = cuts.size() > 1;
    variable.codec.bins.front().mean =
        cuts.front() - (has_inner ? variable.codec.bins[1].mean - cuts.front() : 1);
    variable.codec.bins.back().mean =
        cuts.back() + (has_inner ? cuts.back() - variable.codec.bins[cuts.size() - 1].mean : 1);
  }
  constexpr double largest = std::numeric_limits<double>::max();
  for (BinSummary& bin : variable.codec.bins) bin.mean = std::clamp(bin.mean, -largest, largest);
  variable.codec.cuts = std::move(cuts);
}

std::vector<std::string> numbered_states(std::size_t count) {
  std::vector<std::string> states;
  while (states.size() < count) states.push_back(std::to_string(states.size()));
  return states;
}

}  // namespace bayes
