#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "model/network.hpp"

namespace bayes::testing {

/// Empty when two networks have the same variables, states and parents by name and the same rows,
/// whatever the order of their variables and the form of their distributions. Of a large table it
/// compares a sample of the rows.
inline std::string difference_between(const Network& first, const Network& second,
                                      double tolerance = 1e-15) {
  constexpr int most_rows = 64;
  if (first.size() != second.size()) return "the counts of variables differ";
  std::vector<VariableId> twins;
  for (const Node& node : first.nodes()) {
    const auto twin = second.names().find_exact(node.variable.name);
    if (!twin || second.variable(*twin).domain.states != node.variable.domain.states) {
      return "the name or the states differ for " + node.variable.name;
    }
    twins.push_back(*twin);
  }
  Random random(1);
  std::vector<State> states(first.size());
  std::vector<State> twin_states(first.size());
  for (VariableId id = 0; id < first.size(); ++id) {
    std::vector<VariableId> parents;
    for (const VariableId parent : first.parents(id)) parents.push_back(twins[parent]);
    const std::vector<VariableId>& twin_parents = second.parents(twins[id]);
    if (!std::is_permutation(parents.begin(), parents.end(), twin_parents.begin(),
                             twin_parents.end())) {
      return "the parents differ for " + first.variable(id).name;
    }
    const FamilyShape& shape = first.shape(id);
    std::vector<State> given(parents.size());
    std::vector<double> row(shape.states);
    std::vector<double> twin_row(shape.states);
    for (int tried = 0; tried < std::min<double>(most_rows, shape.configurations()); ++tried) {
      for (std::size_t at = 0; at < given.size(); ++at) {
        if (shape.configurations() > most_rows) given[at] = random.below(shape.parent_states[at]);
        states[first.parents(id)[at]] = twin_states[parents[at]] = given[at];
      }
      first.cpt_row_at(id, states, row);
      second.cpt_row_at(twins[id], twin_states, twin_row);
      const auto near = [&](double one, double other) {
        return std::abs(one - other) <= tolerance;
      };
      if (!std::equal(row.begin(), row.end(), twin_row.begin(), near)) {
        return "a row differs for " + first.variable(id).name;
      }
      shape.advance(given);
    }
  }
  return {};
}

}  // namespace bayes::testing
