#pragma once

#include <vector>

#include "data/dataset.hpp"
#include "data/numeric_table.hpp"
#include "graph/pdag.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

/// The equivalence class that an algorithm finds, directed also where the constraints decide. The
/// rows may have NULLs.
Pdag discover(const Dataset& data, const StructureOptions& options, Context& context);
Pdag discover(const NumericTable& table, const StructureOptions& options, Context& context);

struct ArcFrequency {
  Arc arc;
  /// The share of replicates in which the two are adjacent.
  double strength = 0;
  /// The share of those with this direction; an undirected edge counts half for each.
  double direction = 0;
};

/// `discover` on bootstrap replicates, each of as many draws as the rows weigh. Lists the arcs that
/// occur at all, sorted.
std::vector<ArcFrequency> arc_frequencies(const Dataset& data, const StructureOptions& options,
                                          int replicates, Context& context);
std::vector<ArcFrequency> arc_frequencies(const NumericTable& table,
                                          const StructureOptions& options, int replicates,
                                          Context& context);

}  // namespace bayes
