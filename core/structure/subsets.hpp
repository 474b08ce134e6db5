#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "schema/variable.hpp"

namespace bayes {

/// Calls `visit` with `fixed` followed by each choice of `size` members of `pool`, earlier members
/// first, until it returns false.
template <class Visitor>
void for_each_subset(std::span<const VariableId> fixed, std::span<const VariableId> pool,
                     std::size_t size, const Visitor& visit) {
  if (size > pool.size()) return;
  std::vector<std::size_t> positions(size);
  std::iota(positions.begin(), positions.end(), 0);
  std::vector<VariableId> subset(fixed.begin(), fixed.end());
  while (true) {
    subset.resize(fixed.size());
    for (const std::size_t position : positions) subset.push_back(pool[position]);
    if (!visit(std::span<const VariableId>(subset))) return;
    std::size_t moved = size;
    while (moved > 0 && positions[moved - 1] == pool.size() - size + moved - 1) --moved;
    if (moved == 0) return;
    ++positions[moved - 1];
    for (; moved < size; ++moved) positions[moved] = positions[moved - 1] + 1;
  }
}

/// The binomial coefficient.
inline double count_subsets(std::size_t pool, std::size_t size) {
  if (size > pool) return 0;
  double count = 1;
  for (std::size_t taken = 0; taken < size; ++taken) {
    count *= static_cast<double>(pool - taken) / static_cast<double>(taken + 1);
  }
  return count;
}

}  // namespace bayes
