#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/local_evidence.hpp"

namespace bayes {

/// Unobserved variables that are independent of all others given the evidence. Sampling each part
/// alone keeps the luck of one out of the weights of another.
struct SamplingPart {
  /// The nodes whose distributions bear on the part, parents first: its variables and their
  /// observed children.
  std::vector<VariableId> families;
  /// The unobserved ones among them.
  std::vector<VariableId> variables;
  /// Those of the variables that the query asks about.
  std::vector<VariableId> targets;
};

/// Both leave out the nodes that are above neither a target nor evidence.
SamplingPart whole_part(const Network& network, const LocalEvidence& evidence,
                        std::span<const VariableId> targets);
/// Throws `impossible_evidence` if a family that is wholly observed, and so in no part, is.
std::vector<SamplingPart> independent_parts(const Network& network, const LocalEvidence& evidence,
                                            std::span<const VariableId> targets, Context& context);

/// What a sampler finds out about one part.
struct PartEstimate {
  /// One per target of the part.
  std::vector<std::vector<double>> probabilities;
  std::vector<std::vector<double>> std_errors;
};

/// Each has one state per variable of a part.
using PartDraws = std::vector<std::vector<State>>;

}  // namespace bayes
