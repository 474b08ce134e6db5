#pragma once

#include <vector>

#include "inference/inference.hpp"

namespace bayes {

struct ArcInformation {
  /// Per node and parent, in the order of its parents: their mutual information given the other
  /// parents, in bits. NaN where not even an estimate is within reach.
  std::vector<std::vector<double>> bits;
  /// The nodes whose figures rest on samples with a fixed seed, because exact inference is too
  /// costly or the family too large to tabulate.
  std::vector<VariableId> estimated;
};

ArcInformation arc_information(const Network& network, Inference& inference, Context& context);

}  // namespace bayes
