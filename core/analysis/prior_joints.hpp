#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/triangulation.hpp"
#include "inference/inference.hpp"

namespace bayes {

/// Probabilities without evidence, the last variable varying fastest.
struct PriorJoint {
  Reservation memory;
  std::vector<double> probabilities;
};

/// A node's parents, then the node.
std::vector<VariableId> family_of(const Network& network, VariableId id);

/// Whether a table of the node's family is no larger than the node, or is small anyway.
bool has_small_family(const Network& network, VariableId id);

/// Exact joint distributions of many small sets of variables. Sets within a family share one
/// propagation.
class PriorJoints {
 public:
  /// Where one propagation is too costly, each set gets a query of its own, and their junction
  /// trees may have `cell_budget` cells together. The arguments must outlive this object.
  PriorJoints(const Network& network, Inference& inference, std::optional<double> cell_budget,
              Context& context);

  /// None when exact inference would exceed its limits.
  std::optional<PriorJoint> of(std::span<const VariableId> variables);

 private:
  /// Charges the budget for a query. False, with nothing charged, when the query is too costly.
  bool afford(std::span<const VariableId> variables);
  PriorJoint sum_family(VariableId id, std::span<const VariableId> variables) const;

  const Network& network_;
  Inference& inference_;
  std::optional<double> cell_budget_;
  Context& context_;
  std::vector<SparseLink> links_;
  Reservation memory_;
  /// Empty for a node that is not a table, and for all when the network is too dense.
  std::vector<std::vector<double>> families_;
};

}  // namespace bayes
