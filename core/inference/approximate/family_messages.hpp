#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/approximate/wide_number.hpp"
#include "model/network.hpp"

namespace bayes {

/// What passes through one node's distribution in belief propagation. The parents' messages lie end
/// to end, in the parents' order.
struct FamilyMessages {
  /// In: each parent's causal support, summing to 1.
  std::span<const WideNumber> from_parents;
  /// In: the diagnostic support of the node's states.
  std::span<const WideNumber> lambda;
  /// Out: the causal support of the node's states.
  std::span<WideNumber> pi;
  /// Out: the diagnostic support of each parent's states.
  std::span<WideNumber> to_parents;
};

/// Passes messages through the distributions of a network, each in its stored form.
class FamilyPasser {
 public:
  FamilyPasser(const Network& network, Context& context);

  void pass(VariableId id, const FamilyMessages& messages, Context& context);

 private:
  const Network* network_;
  Reservation memory_;
  /// Per node: `splits_without_repeated_tests`, for a decision graph.
  std::vector<std::vector<DecisionGraph::Split>> splits_;
  std::vector<WideNumber> scratch_;
};

}  // namespace bayes
