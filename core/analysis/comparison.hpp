#pragma once

#include <optional>

#include "graph/equivalence.hpp"
#include "inference/inference.hpp"

namespace bayes {

struct Comparison {
  /// Between the equivalence classes. A variable that one network lacks has no arcs there.
  GraphDifference difference;
  /// KL(reference || network), exact, in nats. None, with a notice of the reason, when the networks
  /// have different variables or bins, or exact inference is too costly.
  std::optional<double> divergence;
};

/// Matches variables and states by name. Throws `invalid_argument` when no variable matches.
Comparison compare_networks(const Network& network, const Network& reference,
                            Inference& reference_inference, Context& context);

}  // namespace bayes
