#include "draw/bars.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "discretize/binned_variable.hpp"
#include "schema/code_names.hpp"

namespace bayes {
namespace {

std::vector<Drawing::Bar> likeliest_bars(const Variable& variable,
                                         std::span<const double> probabilities) {
  std::vector<State> states(probabilities.size());
  std::iota(states.begin(), states.end(), 0);
  const std::size_t shown = states.size() <= most_bars ? states.size() : most_bars - 1;
  std::ranges::stable_sort(states, std::greater(),
                           [&](State state) { return probabilities[state]; });
  std::ranges::sort(std::span(states).first(shown));

  std::vector<Drawing::Bar> bars;
  for (std::size_t index = 0; index < states.size(); ++index) {
    if (index < shown) bars.push_back({printable(variable.domain.states[states[index]])});
    if (index == shown) bars.push_back({fmt::format("({} others)", states.size() - shown)});
    bars.back().probability += probabilities[states[index]];
  }
  return bars;
}

/// Where each run of states begins. The runs are as light as their number allows, so the detail
/// lies where the probability does.
std::vector<State> run_starts(std::span<const double> probabilities, std::size_t most_runs) {
  constexpr double lightest = 0.01;
  constexpr double growth = 1.1;
  std::vector<State> starts;
  for (int step = 0; starts.empty() || starts.size() > most_runs; ++step) {
    const double heaviest = lightest * std::pow(growth, step);
    starts.assign(1, 0);
    double weight = probabilities.front();
    for (State state = 1; state < std::ssize(probabilities); ++state) {
      if ((weight += probabilities[state]) > heaviest) {
        starts.push_back(state);
        weight = probabilities[state];
      }
    }
  }
  return starts;
}

std::string run_label(const Variable& variable, State first, State last) {
  const std::vector<std::string>& labels = variable.domain.states;
  if (first == last) return labels[first];
  if (!variable.is_binned()) return fmt::format("{} to {}", labels[first], labels[last]);
  std::vector<double> ends;
  if (first > 0) ends.push_back(variable.codec.cuts[first - 1]);
  if (last < std::ssize(variable.codec.cuts)) ends.push_back(variable.codec.cuts[last]);
  return bin_label(ends, first > 0 ? 1 : 0, variable.codec.type);
}

std::vector<Drawing::Bar> adjacent_bars(const Variable& variable,
                                        std::span<const double> probabilities) {
  const State numbers = variable.ordinary_states();
  std::vector<State> starts =
      run_starts(probabilities.first(numbers), most_bars - (variable.size() - numbers));
  for (State state = numbers; state <= variable.size(); ++state) starts.push_back(state);
  std::vector<Drawing::Bar> bars;
  for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
    bars.push_back({printable(run_label(variable, starts[run], starts[run + 1] - 1)),
                    std::accumulate(probabilities.begin() + starts[run],
                                    probabilities.begin() + starts[run + 1], 0.0)});
  }
  return bars;
}

}  // namespace

std::vector<Drawing::Bar> bars_of(const Variable& variable, std::span<const double> probabilities) {
  const bool has_numbers =
      variable.is_binned() || (is_quantity(variable.codec.type) && !names_codes(variable.name));
  return has_numbers && probabilities.size() > most_bars ? adjacent_bars(variable, probabilities)
                                                         : likeliest_bars(variable, probabilities);
}

}  // namespace bayes
