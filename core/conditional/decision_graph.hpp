#pragma once

#include "conditional/kind.hpp"

namespace bayes {

/// A decision tree over the parents (Boutilier and others, 1996), or a decision diagram when
/// branches share a split or a leaf. P(child | parents) is the CPT row of the leaf that they reach.
struct DecisionGraph {
  static constexpr std::string_view name = "diagram";
  static constexpr const char* member_names[] = {"splits", "leaves"};

  struct Split {
    static constexpr const char* member_names[] = {"parent", "branches"};

    /// A position in the node's parents.
    int parent = 0;
    /// Per state of that parent: a later split's index, or `~leaf`.
    std::vector<int> branches;

    bool operator==(const Split&) const = default;
  };

  /// The root is the first; with none, there is one leaf.
  std::vector<Split> splits;
  /// One CPT row per leaf.
  std::vector<double> leaves;

  /// The leaf reached when `state_of(position)` gives each parent's state.
  template <std::invocable<int> StateOf>
  int leaf_of(const StateOf& state_of) const {
    int next = splits.empty() ? ~0 : 0;
    while (next >= 0) next = splits[next].branches[state_of(splits[next].parent)];
    return ~next;
  }
  int leaf_of(ParentStates parents) const {
    return leaf_of([&](int position) { return parents[position]; });
  }

  void validate(const DistributionCheck& check) const;
  void write_cpt_row(const FamilyShape& shape, ParentStates parents,
                     std::span<double> cpt_row) const;
  double least_probability() const;
  double free_parameters(const FamilyShape& shape) const;
  ParameterLayout layout(const FamilyShape& shape) const;
  std::vector<std::vector<double>*> parameter_blocks();
  std::optional<std::size_t> stored_cpt_row(const FamilyShape& shape, ParentStates parents) const;
  void for_each_stored_cpt_row(const FamilyShape& shape, Context& context,
                               const CptRowVisitor& visit) const;
  ParameterOrder reorder_states(StateReordering& reordering);

  bool operator==(const DecisionGraph&) const = default;
};

}  // namespace bayes
