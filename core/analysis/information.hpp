#pragma once

#include <vector>

#include "inference/inference.hpp"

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
