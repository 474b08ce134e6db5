#include "parameters/family_data.hpp"

#include <algorithm>
#include <numeric>

namespace bayes {

void FamilyCombinations::add(std::span<const State> parents, State child, double weight,
                             double design_effect) {
  if (weights_.size() == weights_.capacity()) {
    const std::size_t rows = 2 * weights_.size() + 16;
    memory_.resize(static_cast<double>(rows * (members_ * sizeof(State) + 2 * sizeof(double))),
                   "the counts of a compact distribution");
    weights_.reserve(rows);
    design_effects_.reserve(rows);
    states_.reserve(rows * members_);
  }
  states_.insert(states_.end(), parents.begin(), parents.end());
  states_.push_back(child);
  weights_.push_back(weight);
  design_effects_.push_back(design_effect);
}

void FamilyCombinations::add(const FamilyCombinations& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add(rows.parents(row), rows.child(row), rows.weight(row), rows.design_effect(row));
  }
}

void FamilyCombinations::scale_design_effects(double factor) {
  for (double& design_effect : design_effects_) design_effect *= factor;
}

void FamilyData::scale_design_effects(double factor) {
  design_effect *= factor;
  for (double& sum : effect_sums) sum *= factor;
  rows.scale_design_effects(factor);
}

double FamilyData::total() const {
  double sum = std::accumulate(table.begin(), table.end(), 0.0);
  for (std::size_t row = 0; row < rows.size(); ++row) sum += rows.weight(row);
  return sum;
}

Dataset distinct_combinations(const Dataset& data, std::span<const VariableId> family,
                              Context& context) {
  Dataset members = select_columns(data, family, context);
  members.memory.resize(
      static_cast<double>(members.memory.bytes() + sizeof(Kinship) * data.kinships.size()),
      "the coded rows");
  members.kinships = data.kinships;
  members = merge_equal_rows(members, context);
  return members.has_nulls() ? complete_rows(members, context) : std::move(members);
}

FamilyCombinations family_combinations(const Dataset& combinations, double correlation,
                                       double design_effect, Context& context) {
  FamilyCombinations rows(combinations.size(), context.memory());
  std::vector<State> states(combinations.size());
  for (std::size_t row = 0; row < combinations.rows; ++row) {
    context.poll();
    combinations.read_row(row, states);
    rows.add(std::span(states).first(states.size() - 1), states.back(), combinations.weight(row),
             combinations.kinships.empty() ? design_effect
                                           : combinations.kinships[row].design_effect(correlation));
  }
  return rows;
}

}  // namespace bayes
