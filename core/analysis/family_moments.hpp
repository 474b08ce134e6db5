#pragma once

#include <vector>

#include "base/moments.hpp"
#include "inference/inference.hpp"

namespace bayes {

struct FamilyMoments {
  /// For each continuous node and configuration: its probability as the weight, and the moments of
  /// the family's numbers.
  std::vector<Moments> by_node;
  /// Whether samples stand in, because exact inference would cost too much.
  bool is_estimate = false;
  Reservation memory;
};

/// Without evidence.
FamilyMoments prior_family_moments(Inference& inference, Context& context);

/// For each parent of a continuous node, what it tells of the node given the other parents, in
/// bits. It is half the log-ratio of the residual variances without it and with it, and so their
/// mutual information where all is normal. It is infinite for a number that completes a formula. A
/// discrete parent tells at most its own entropy given the other discrete ones.
std::vector<double> gaussian_arc_bits(const Network& network, VariableId id, const Moments& moments,
                                      Context& context);

}  // namespace bayes
