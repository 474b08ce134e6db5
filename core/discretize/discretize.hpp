#pragma once

#include <optional>
#include <span>
#include <vector>

#include "discretize/cuts.hpp"

// Turns a column of quantities into a variable whose states are bins. The column is first reduced
// to its distinct values and their weights (sorted_values.hpp). A method then chooses where to cut
// (cuts.hpp), each cut is moved to a round value nearby (rounding.hpp), and binned_variable.hpp
// labels the bins and summarises the values in them.
//
// equal_frequency.hpp and kmeans.hpp look at the column alone, and hartemink.cpp at its mutual
// information with the other columns. The methods of supervised.hpp (mdl.cpp, accuracy.cpp) look at
// a target, through the blocks of class_blocks.hpp.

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
