#pragma once

#include <algorithm>

#include "conditional/kind.hpp"

namespace bayes {

/// A function of the parents: P(state | configuration) is 1 for `outcomes[configuration]`. It has
/// no parameters.
struct Deterministic {
  static constexpr std::string_view name = "deterministic";
  static constexpr const char* member_names[] = {"outcomes"};

  std::vector<State> outcomes;

  void validate(const DistributionCheck& check) const {
    check.require(static_cast<double>(outcomes.size()) == check.shape.configurations(),
                  "needs one outcome for each combination of its parents");
    const auto is_state = [&](State state) { return state >= 0 && state < check.shape.states; };
    check.require(std::ranges::all_of(outcomes, is_state), "has an outcome that is not a state");
  }

  void write_cpt_row(const FamilyShape& shape, ParentStates parents,
                     std::span<double> cpt_row) const {
    std::ranges::fill(cpt_row, 0);
    cpt_row[outcomes[shape.configuration_of(parents)]] = 1;
  }

  double least_probability() const { return 0; }
  double free_parameters(const FamilyShape& /*shape*/) const { return 0; }
  ParameterLayout layout(const FamilyShape& /*shape*/) const { return {}; }
  std::vector<std::vector<double>*> parameter_blocks() { return {}; }

  std::optional<std::size_t> stored_cpt_row(const FamilyShape& /*shape*/,
                                            ParentStates /*parents*/) const {
    return std::nullopt;
  }

  void for_each_stored_cpt_row(const FamilyShape& /*shape*/, Context& /*context*/,
                               const CptRowVisitor& /*visit*/) const {}

  ParameterOrder reorder_states(StateReordering& reordering) {
    outcomes =
        gathered(inverse_order(reordering.child), gathered(outcomes, reordering.configurations()));
    return {};
  }

  bool operator==(const Deterministic&) const = default;
};

}  // namespace bayes
