#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "conditional/distribution.hpp"
#include "data/dataset.hpp"

namespace bayes {

/// Weighted combinations of a family's states, the child's last: the sparse form of its counts.
class FamilyCombinations {
 public:
  FamilyCombinations() = default;
  FamilyCombinations(std::size_t members, MemoryBudget& memory)
      : members_(members), memory_(memory) {}

  std::size_t size() const { return weights_.size(); }
  std::span<const State> parents(std::size_t row) const {
    return {states_.data() + row * members_, members_ - 1};
  }
  State child(std::size_t row) const { return states_[(row + 1) * members_ - 1]; }
  double weight(std::size_t row) const { return weights_[row]; }
  double design_effect(std::size_t row) const { return design_effects_[row]; }

  void add(std::span<const State> parents, State child, double weight, double design_effect = 1);
  void add(const FamilyCombinations& rows);
  void scale_design_effects(double factor);

 private:
  std::size_t members_ = 1;
  std::vector<State> states_;
  std::vector<double> weights_;
  std::vector<double> design_effects_;
  Reservation memory_;
};

/// The distinct combinations in the rows that hold the whole family, with their weights and
/// kinships, in an order that depends only on their content.
Dataset distinct_combinations(const Dataset& data, std::span<const VariableId> family,
                              Context& context);

/// Those combinations as rows. `correlation` is the family's, and `design_effect` serves where the
/// combinations have no kinships.
FamilyCombinations family_combinations(const Dataset& combinations, double correlation,
                                       double design_effect, Context& context);

/// Calls `visit(parents, child, value)` for each positive cell of a table.
template <class Visit>
void for_each_cell(std::span<const double> table, const FamilyShape& shape, Context& context,
                   Visit visit) {
  std::vector<State> parents(shape.parent_states.size());
  for (std::size_t cell = 0; cell < table.size(); shape.advance(parents)) {
    context.poll();
    for (State child = 0; child < shape.states; ++child, ++cell) {
      if (table[cell] > 0) visit(std::span<const State>(parents), child, table[cell]);
    }
  }
}

/// The counts of one family: in `table`, or in `rows` where a table would be too large.
struct FamilyData {
  std::vector<double> table{};
  FamilyCombinations rows{};
  /// The weight of one piece of evidence, averaged over the counts.
  double design_effect = 1;
  /// Per cell of `table`, its count times its own design effect. Empty when the average serves.
  std::vector<double> effect_sums{};

  double total() const;
  void scale_design_effects(double factor);
  double effect_sum(std::size_t cell) const {
    return effect_sums.empty() ? design_effect * table[cell] : effect_sums[cell];
  }

  /// Calls `visit(parents, child, weight)` for each combination that occurs.
  template <class Visit>
  void for_each(const FamilyShape& shape, Context& context, Visit visit) const {
    for_each_cell(table, shape, context, visit);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      context.poll();
      visit(rows.parents(row), rows.child(row), rows.weight(row));
    }
  }
};

}  // namespace bayes
