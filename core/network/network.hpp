#pragma once

#include <vector>

#include "base/names.hpp"
#include "base/variable.hpp"
#include "graph/dag.hpp"
#include "network/distribution.hpp"

namespace bayes {

/// A variable's values, totalled over groups of entities that a hash of their keys makes. They show
/// whether entities return in later batches; see learning/updating/returning_entities.hpp.
struct RandomGroups {
  static constexpr std::size_t count = 128;

  /// One per group, over all batches; empty for a model without `group_by`.
  std::vector<double> totals{};
  /// The squares of each batch's own totals, summed.
  double batch_squares = 0;
  /// The mean score, on which totals are centred.
  double mean = 0;

  bool operator==(const RandomGroups&) const = default;
};

/// What a distribution was estimated from; empty for one that was written or imported. The rows
/// are a table's, a decision graph's leaves, or a noisy node's effects followed by its leak.
/// A sparse table has the rows and cells that it lists, and neither `prior` nor `imputed`.
struct Statistics {
  /// Observed or expected counts, one per cell.
  std::vector<double> counts;
  /// Pseudo-counts that the user gave: one per cell, one per state for all rows, or none.
  std::vector<double> prior;
  /// One per row: its posterior is Dirichlet(concentration * row).
  std::vector<double> concentrations;
  /// One per row: how much of its counts only stands in for NULLs, and so tells nothing that the
  /// row's estimate does not. Empty when none does.
  std::vector<double> imputed{};
  /// One per row: the weight of one piece of evidence there. Empty when that is 1 throughout.
  std::vector<double> design_effects{};
  RandomGroups random_groups{};

  double design_effect(std::size_t row) const {
    return design_effects.empty() || design_effects[row] == 0 ? 1 : design_effects[row];
  }

  bool operator==(const Statistics&) const = default;
};

struct Node {
  Variable variable;
  std::vector<VariableId> parents;
  Distribution distribution;
  Statistics statistics{};

  bool operator==(const Node&) const = default;
};

/// A valid Bayesian network: construction checks every contract, so its users check none.
class Network {
 public:
  /// Throws `malformed_input` naming the variable at fault.
  explicit Network(std::vector<Node> nodes);

  int size() const { return static_cast<int>(nodes_.size()); }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& node(VariableId id) const { return nodes_[id]; }
  const Variable& variable(VariableId id) const { return nodes_[id].variable; }
  int states(VariableId id) const { return shapes_[id].states; }
  const FamilyShape& shape(VariableId id) const { return shapes_[id]; }
  const std::vector<VariableId>& parents(VariableId id) const { return nodes_[id].parents; }
  const std::vector<VariableId>& children(VariableId id) const { return dag_.children(id); }

  const Dag& dag() const { return dag_; }
  const std::vector<VariableId>& topological_order() const { return order_; }
  const NameIndex& names() const { return names_; }

  /// The number of a node's parent configuration, given one state per variable of the network.
  std::size_t configuration_at(VariableId id, std::span<const State> assignment) const {
    std::size_t index = 0;
    for (const VariableId parent : parents(id)) index = index * states(parent) + assignment[parent];
    return index;
  }
  /// Writes a node's row, given one state per variable of the network.
  void row_at(VariableId id, std::span<const State> assignment, std::span<double> row) const;
  /// P(the node's state | its parents' states), given one state per variable of the network.
  double probability_at(VariableId id, std::span<const State> assignment) const;

  double free_parameters() const;
  std::size_t bytes() const;

  /// Engines built on this network do not see the change.
  void set_distribution(VariableId id, Distribution distribution, Statistics statistics = {});
  std::vector<Node> release() && { return std::move(nodes_); }

  bool operator==(const Network& other) const { return nodes_ == other.nodes_; }

 private:
  std::vector<Node> nodes_;
  std::vector<FamilyShape> shapes_;
  Dag dag_;
  std::vector<VariableId> order_;
  NameIndex names_;
};

}  // namespace bayes
