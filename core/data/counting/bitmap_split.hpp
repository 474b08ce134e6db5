#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/counting/counting.hpp"
#include "data/counting/state_bitmaps.hpp"

namespace bayes {

/// Does `Counter::count_each` by AND and popcount for the candidates whose tables are small enough
/// to gain by it, and returns the positions of the others.
std::vector<std::size_t> count_by_bitmaps(const Counter& counter, const StateBitmaps& bitmaps,
                                          std::span<const VariableId> given, VariableId target,
                                          std::span<const VariableId> candidates,
                                          const Counter::AbreastVisitor& visit, Context& context);

}  // namespace bayes
