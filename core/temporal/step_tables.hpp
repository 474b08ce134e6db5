#pragma once

#include <vector>

#include "base/context.hpp"
#include "model/slices.hpp"
#include "parameters/family_totals.hpp"

namespace bayes {

/// A dynamic network's distributions, as steps read them. The network must outlive it.
struct StepTables {
  /// Throws `limit_exceeded` for a compact distribution that is too large as a table.
  StepTables(const Slices& slices, Context& context);

  const Network& network;
  /// By node. For a discrete one, its table and the logarithms of that. For a continuous one and
  /// each configuration, half the precision and the log-density at the mean.
  std::vector<std::vector<double>> cells;
  std::vector<std::vector<double>> logs;
  Reservation memory;
};

}  // namespace bayes
