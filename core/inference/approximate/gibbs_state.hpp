#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/approximate/sampling_components.hpp"
#include "inference/approximate/wide_number.hpp"

namespace bayes {

/// A complete assignment that changes one variable at a time, with each family's probability kept
/// at hand. A change costs a noisy child the logarithm of its number of parents.
class GibbsState {
 public:
  /// Serves any of `components`.
  GibbsState(const Network& network, const LocalEvidence& evidence,
             std::span<const SamplingComponent> components, Context& context);

  /// `states` has one per variable of the component, and a probability above 0.
  void load(const SamplingComponent& component, std::span<const State> states);
  void set(VariableId id, State state);

  /// One per variable of the network.
  std::span<const State> states() const { return states_; }
  /// One per variable of the component.
  std::vector<State> states_of(const SamplingComponent& component) const;

  /// The variable's distribution given all others; valid until the next call.
  std::span<const double> conditional(VariableId id);
  /// Of the component's states and its evidence together.
  double log_probability(const SamplingComponent& component) const;

 private:
  struct Link {
    VariableId child;
    /// The parent's position among the child's, and its step in the child's configurations.
    std::size_t position;
    std::ptrdiff_t stride;
  };

  void add_family(VariableId id);
  WideNumber probability(VariableId id) const;
  std::span<WideNumber> match(VariableId id, std::size_t index);
  void replay_match(VariableId id, std::size_t index);

  const Network& network_;
  const LocalEvidence& evidence_;
  Context& context_;
  Reservation memory_;
  std::vector<State> states_;
  std::vector<std::vector<Link>> links_;
  /// Per node with a table or a function, its parents' configuration.
  std::vector<std::ptrdiff_t> configurations_;
  /// Per noisy node, a knock-out tournament of its proposals, as a binary heap of distributions
  /// over ranks: the final is match 1, and the parents and the leak are the last half.
  std::vector<std::vector<WideNumber>> tournaments_;
  std::vector<WideNumber> support_;
  std::vector<double> conditional_;
};

}  // namespace bayes
