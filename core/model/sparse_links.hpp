#pragma once

#include <vector>

#include "graph/triangulation.hpp"
#include "model/network.hpp"

namespace bayes {

/// The link of each sparse node that has a parent: with the parent that has the most states.
std::vector<SparseLink> sparse_links(const Network& network);

}  // namespace bayes
