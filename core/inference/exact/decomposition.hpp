#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "model/network.hpp"

namespace bayes {

/// A compact distribution as dense factors. Their product, summed over the auxiliary variables, is
/// the distribution; maximising over those variables instead would be wrong.
struct Decomposition {
  struct Factor {
    /// The last variable varies fastest.
    std::vector<int> scope;
    std::vector<double> values;
  };
  struct Auxiliary {
    int size;
    /// The variable just before which it is best eliminated when parents go in their order.
    VariableId before;
  };

  std::vector<Auxiliary> auxiliaries;
  std::vector<Factor> factors;
  /// For a noisy node, the position of the parent in each factor after the leak's.
  std::vector<int> causes;
  /// For each CPT row of the last factor, the stored one that it copies, such as a leaf; or none.
  std::vector<int> stored_cpt_rows;
  Reservation memory;
};

/// A noisy node becomes a chain that takes in one parent at a time, by ascending `depths`. A
/// decision graph becomes a table if that is small, else a star around its paths if those are few,
/// else a chain over its levels. Any other kind becomes a table. Auxiliary variables are numbered
/// from `first_auxiliary`.
Decomposition decompose(const Network& network, VariableId node, std::span<const int> depths,
                        int first_auxiliary, Context& context);

/// Turns the posterior of each of a node's factors, which it may take, into that of each parameter.
std::vector<double> parameter_posteriors(const Network& network, VariableId node,
                                         const Decomposition& decomposition,
                                         std::span<std::vector<double>> factors);

}  // namespace bayes
