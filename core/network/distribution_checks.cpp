#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "network/distribution.hpp"

namespace bayes {
namespace {

struct DistributionCheck {
  const FamilyShape& shape;
  std::string_view name;

  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    throw Error(ErrorKind::malformed_input,
                fmt::format("the distribution of variable {} {}", quote(name), fault));
  }

  void check_rows(const std::vector<double>& cells, double rows) const {
    if (static_cast<double>(cells.size()) != rows * shape.states) {
      require(false,
              fmt::format("has {} numbers where {} are needed", cells.size(), rows * shape.states));
    }
    for (std::size_t start = 0; start < cells.size(); start += shape.states) {
      double sum = 0;
      bool negative = false;
      for (const double cell : std::span(cells).subspan(start, shape.states)) {
        sum += cell;
        negative |= cell < 0;
      }
      if (!negative && std::abs(sum - 1) <= 1e-9) continue;
      const std::size_t row = start / shape.states + 1;
      require(false, negative ? fmt::format("has a negative number in row {}", row)
                              : fmt::format("sums to {} in row {}", sum, row));
    }
  }

  void operator()(const Table& table) const {
    check_rows(table.probabilities, shape.configurations());
  }

  void operator()(const Deterministic& function) const {
    require(static_cast<double>(function.outcomes.size()) == shape.configurations(),
            "needs one outcome for each combination of its parents");
    for (const State outcome : function.outcomes) {
      require(outcome >= 0 && outcome < shape.states, "has an outcome that is not a state");
    }
  }

  void operator()(const DecisionGraph& graph) const {
    const auto leaves = std::ssize(graph.leaves) / shape.states;
    require(graph.splits.empty() ? leaves == 1 : leaves > 0, "has the wrong number of leaves");
    check_rows(graph.leaves, static_cast<double>(leaves));
    for (int index = 0; index < std::ssize(graph.splits); ++index) {
      const DecisionGraph::Split& split = graph.splits[index];
      require(split.parent >= 0 && split.parent < std::ssize(shape.parent_states),
              "splits on a variable that is not its parent");
      require(std::ssize(split.branches) == shape.parent_states[split.parent],
              "needs one branch for each state of a split's variable");
      for (const int next : split.branches) {
        require(next < 0 ? ~next < leaves : next > index && next < std::ssize(graph.splits),
                "has a branch that leads backwards or nowhere");
      }
    }
  }

  void operator()(const Noisy& noisy) const {
    std::vector<State> states(shape.states);
    std::iota(states.begin(), states.end(), 0);
    std::vector<State> ranked = noisy.dominance;
    std::ranges::sort(ranked);
    require(ranked == states, "must rank each of its states once");
    require(shape.states == 2 || noisy.gate == Gate::noisy_max || noisy.gate == Gate::noisy_min,
            "is a noisy OR or AND, which needs exactly two states");
    require(noisy.effects.size() == shape.parent_states.size(), "needs effects for each parent");
    for (std::size_t parent = 0; parent < noisy.effects.size(); ++parent) {
      check_rows(noisy.effects[parent], shape.parent_states[parent]);
    }
    check_rows(noisy.leak, 1);
  }
};

}  // namespace

void validate(const Distribution& distribution, const FamilyShape& shape, std::string_view name) {
  std::visit(DistributionCheck{shape, name}, distribution);
}

}  // namespace bayes
