#include "parameters/family_data.hpp"

#include <algorithm>
#include <numeric>

namespace bayes {

void FamilyRows::add(std::span<const State> parents, State child, double weight) {
  if (weights_.size() == weights_.capacity()) {
    const std::size_t rows = 2 * weights_.size() + 16;
    memory_.resize(static_cast<double>(rows * (members_ * sizeof(State) + sizeof(double))),
                   "the counts of a compact distribution");
    weights_.reserve(rows);
    states_.reserve(rows * members_);
  }
  states_.insert(states_.end(), parents.begin(), parents.end());
  states_.push_back(child);
  weights_.push_back(weight);
}

void FamilyRows::add(const FamilyRows& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add(rows.parents(row), rows.child(row), rows.weight(row));
  }
}

double FamilyData::total() const {
  double sum = std::accumulate(table.begin(), table.end(), 0.0);
  for (std::size_t row = 0; row < rows.size(); ++row) sum += rows.weight(row);
  return sum;
}

FamilyRows observed_rows(const Dataset& data, std::span<const VariableId> family,
                         Context& context) {
  std::vector<int> states;
  for (const VariableId member : family) states.push_back(data.states(member));
  Dataset members = make_dataset(states, data.rows, !data.weights.empty(), context);
  members.weights = data.weights;
  for (std::size_t member = 0; member < family.size(); ++member) {
    context.poll();
    members.columns[member] = data.columns[family[member]];
  }
  members = merge_equal_rows(members, context);

  FamilyRows rows(family.size(), context.memory());
  for (std::size_t row = 0; row < members.rows; ++row) {
    context.poll();
    members.read_row(row, states);
    if (std::ranges::count(states, unobserved) > 0) continue;
    rows.add(std::span(states).first(family.size() - 1), states.back(), members.weight(row));
  }
  return rows;
}

}  // namespace bayes
