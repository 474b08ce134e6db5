#pragma once

#include <vector>

#include "inference/inference.hpp"

namespace bayes {

struct Sensitivity {
  Reservation memory;
  /// Per node, one derivative for each of its `cells_of`.
  std::vector<std::vector<double>> derivatives;
};

/// The derivatives of P(`target` = `state` | evidence) by every parameter, with the rest of its CPT
/// row varying in proportion, or in equal shares where they are all 0. Takes two propagations.
Sensitivity sensitivity(const Network& network, Inference& inference, VariableId target,
                        State state, const Evidence& evidence, Context& context);

}  // namespace bayes
