#pragma once

#include <cstdint>
#include <vector>

#include "discretize/class_blocks.hpp"
#include "discretize/cuts.hpp"

namespace bayes {

// Both return ascending inner edges that make at most `bins` bins.

/// Fayyad and Irani's method: splits by entropy for as long as a split shortens the description.
std::vector<int> mdl_edges(const ClassBlocks& blocks, int bins, Context& context);

/// Searches for the bins whose majority classes get the most rows right.
std::vector<int> accuracy_edges(const ClassBlocks& blocks, int bins, CutSearch search,
                                std::uint64_t seed, Context& context);

}  // namespace bayes
