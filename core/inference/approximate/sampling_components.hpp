#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "model/local_evidence.hpp"

namespace bayes {

/// Unobserved variables that are independent of all others given the evidence. Sampling each
/// component alone keeps the variance of one's weights out of the estimates for another.
struct SamplingComponent {
  /// The nodes whose distributions bear on the component, parents first: its variables and their
  /// observed children.
  std::vector<VariableId> families;
  /// The unobserved ones among them.
  std::vector<VariableId> variables;
  /// Those of the variables that the query asks about.
  std::vector<VariableId> targets;
};

/// All components together, for the methods that do not take them apart. This and the next leave
/// out the barren nodes, which are above neither a target nor evidence.
SamplingComponent components_as_one(const Network& network, const LocalEvidence& evidence,
                                    std::span<const VariableId> targets);
/// A family that is wholly observed is in no component. Throws `impossible_evidence` if its
/// probability is 0.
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
