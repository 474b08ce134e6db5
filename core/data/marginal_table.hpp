#pragma once

#include <span>
#include <vector>

#include "data/raw_table.hpp"

namespace bayes {

/// The weight of each code of a column, that of NULL last. `weights` has one per row, or none.
std::vector<double> code_weights(const Column& column, std::span<const double> weights);

/// A small weighted table in which each of the coded `columns` has the given `code_weights`, whose
/// sums are equal. It yields the same states and bins as the real rows, but its rows mean nothing.
RawTable marginal_table(std::span<const RawColumn> columns,
                        std::span<const std::vector<double>> weights, Context& context);

}  // namespace bayes
