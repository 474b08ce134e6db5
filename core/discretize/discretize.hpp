#pragma once

#include <optional>
#include <span>
#include <vector>

#include "discretize/cuts.hpp"

namespace bayes {

struct BinnedColumn {
  Variable variable;
  /// The weight of the rows in each bin.
  std::vector<double> weights;
};

/// Bins the listed columns, which hold quantities, by any method. A target with many numbers is
/// binned first.
std::vector<BinnedColumn> discretize(const RawTable& table, std::span<const int> columns,
                                     std::optional<int> target, const CutOptions& options,
                                     Context& context);

}  // namespace bayes
