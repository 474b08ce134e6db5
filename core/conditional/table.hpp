#pragma once

#include <algorithm>

#include "conditional/kind.hpp"

namespace bayes {

/// A full conditional probability table (CPT): one row for each configuration of the parents.
struct Table {
  static constexpr std::string_view name = "table";
  static constexpr const char* member_names[] = {"probabilities"};

  std::vector<double> probabilities;

  void validate(const DistributionCheck& check) const {
    check.require_cpt_rows(probabilities, check.shape.configurations());
  }

  void write_cpt_row(const FamilyShape& shape, ParentStates parents,
                     std::span<double> cpt_row) const {
    std::copy_n(&probabilities[shape.configuration_of(parents) * shape.states], shape.states,
                cpt_row.begin());
  }

  double least_probability() const { return std::ranges::min(probabilities); }

  double free_parameters(const FamilyShape& shape) const {
    return shape.configurations() * (shape.states - 1);
  }

  ParameterLayout layout(const FamilyShape& shape) const {
    return {probabilities.size(), probabilities.size() / shape.states};
  }

  std::vector<std::vector<double>*> parameter_blocks() { return {&probabilities}; }

  std::optional<std::size_t> stored_cpt_row(const FamilyShape& shape, ParentStates parents) const {
    return shape.configuration_of(parents);
  }

  void for_each_stored_cpt_row(const FamilyShape& shape, Context& context,
                               const CptRowVisitor& visit) const {
    std::vector<State> states(shape.parent_states.size());
    std::vector<StoredCptRow::Condition> given(states.size());
    std::size_t index = 0;
    do {
      context.poll();
      for (std::size_t parent = 0; parent < states.size(); ++parent)
        given[parent] = {parent, states[parent]};
      visit({index++, "table", given});
    } while (shape.advance(states));
  }

  ParameterOrder reorder_states(StateReordering& reordering) {
    ParameterOrder order{reordering.configurations()};
    reordering.move_cpt_rows(probabilities, order.cpt_rows);
    return order;
  }

  bool operator==(const Table&) const = default;
};

}  // namespace bayes
