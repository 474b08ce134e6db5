#pragma once

#include <vector>

#include "inference/inference.hpp"

// Questions about a model itself, each answered from several queries of its `Inference`. This file
// ranks the variables by what observing each would tell about a target. arc_information.hpp
// measures the strength of each arc, and comparison.hpp the distance between two networks; both
// take the joint distributions of families from prior_joints.hpp. sensitivity.hpp differentiates a
// posterior by every parameter. value_event.hpp turns a statement about raw values, which can be
// finer than states, into a likelihood on the states.

namespace bayes {

struct InformationValue {
  VariableId variable;
  /// The mutual information with the target, given the evidence.
  double bits;
};

/// What observing each variable would tell about `target`, most first, in one propagation for each
/// of the target's states. Observed and hidden variables are left out.
std::vector<InformationValue> value_of_information(const Network& network, Inference& inference,
                                                   VariableId target, const Evidence& evidence,
                                                   Context& context);

}  // namespace bayes
