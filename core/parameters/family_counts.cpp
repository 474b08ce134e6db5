#include "parameters/family_counts.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/counting.hpp"

namespace bayes {

FamilyShape shape_of(std::span<const Variable> variables, const Dag& dag, VariableId node) {
  FamilyShape shape{.states = variables[node].size()};
  for (const VariableId parent : dag.parents(node)) {
    shape.parent_states.push_back(variables[parent].size());
  }
  return shape;
}

std::vector<VariableId> family_of(const Dag& dag, VariableId node) {
  std::vector<VariableId> family = dag.parents(node);
  family.push_back(node);
  return family;
}

void require_table_fits(const Variable& variable, const FamilyShape& shape) {
  if (shape.cells() <= max_table_cells) return;
  throw Error(
      ErrorKind::limit_exceeded,
      fmt::format("the table of {} given its {} parents would have {:.3g} cells, more than "
                  "the limit of {:.0f}",
                  quote(variable.name), shape.parent_states.size(), shape.cells(), max_table_cells),
      "Give it fewer parents, or a compact distribution such as \"tree\" or \"noisy_max\" "
      "in the variables argument.");
}

std::vector<double> move_states(std::span<const double> counts, const FamilyShape& from,
                                const FamilyShape& to,
                                std::span<const std::vector<State>> new_states) {
  std::vector<double> moved(static_cast<std::size_t>(to.cells()));
  std::vector<State> old_parents(from.parent_states.size());
  std::vector<State> new_parents(old_parents.size());
  for (std::size_t cell = 0; cell < counts.size(); from.advance(old_parents)) {
    for (std::size_t parent = 0; parent < old_parents.size(); ++parent) {
      new_parents[parent] = new_states[parent][old_parents[parent]];
    }
    const std::size_t row = to.configuration_of(new_parents) * to.states;
    for (const State state : new_states.back()) moved[row + state] += counts[cell++];
  }
  return moved;
}

FamilyCounts::FamilyCounts(std::span<const Variable> variables, Dag dag, Context& context)
    : dag_(std::move(dag)) {
  double cells = 0;
  for (VariableId node = 0; node < dag_.size(); ++node) {
    shapes_.push_back(shape_of(variables, dag_, node));
    require_table_fits(variables[node], shapes_.back());
    cells += shapes_.back().cells();
  }
  memory_ = context.reserve(cells * sizeof(double), "the tables of counts");
  for (const FamilyShape& shape : shapes_) {
    context.poll();
    tables_.emplace_back(static_cast<std::size_t>(shape.cells()));
  }
}

void FamilyCounts::add(const Dataset& data, Context& context) {
  context.parallel_for(tables_.size(), [&](std::size_t node, int /*worker*/) {
    add(static_cast<VariableId>(node), data, context);
  });
}

void FamilyCounts::add(VariableId node, const Dataset& data, Context& context) {
  std::ranges::transform(tables_[node], count_table(data, family_of(dag_, node), context),
                         tables_[node].begin(), std::plus());
}

void FamilyCounts::move_states(std::span<const Variable> variables,
                               std::span<const std::vector<State>> new_states, Context& context) {
  FamilyCounts moved(variables, dag_, context);
  for (VariableId node = 0; node < dag_.size(); ++node) {
    context.poll();
    std::vector<std::vector<State>> members;
    for (const VariableId member : family_of(dag_, node)) members.push_back(new_states[member]);
    moved.tables_[node] =
        bayes::move_states(tables_[node], shapes_[node], moved.shapes_[node], members);
  }
  *this = std::move(moved);
}

}  // namespace bayes
