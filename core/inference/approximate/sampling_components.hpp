#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "model/local_evidence.hpp"

namespace bayes {

/// Unobserved variables that are independent of all others given the evidence. Sampling each
/// component alone keeps the luck of one out of the weights of another.
struct SamplingComponent {
  /// The nodes whose distributions bear on the component, parents first: its variables and their
  /// observed children.
  std::vector<VariableId> families;
  /// The unobserved ones among them.
  std::vector<VariableId> variables;
  /// Those of the variables that the query asks about.
  std::vector<VariableId> targets;
};

/// Both leave out the nodes that are above neither a target nor evidence.
SamplingComponent whole_component(const Network& network, const LocalEvidence& evidence,
                                  std::span<const VariableId> targets);
/// Throws `impossible_evidence` if a family that is wholly observed, and so in no component, is.
std::vector<SamplingComponent> independent_components(const Network& network,
                                                      const LocalEvidence& evidence,
                                                      std::span<const VariableId> targets,
                                                      Context& context);

/// What a sampler finds out about one component.
struct ComponentEstimate {
  /// One per target of the component.
  std::vector<std::vector<double>> probabilities;
  std::vector<std::vector<double>> std_errors;
};

/// Each has one state per variable of a component.
using ComponentDraws = std::vector<std::vector<State>>;

}  // namespace bayes
