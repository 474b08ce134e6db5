#pragma once

#include <cstdint>
#include <optional>

#include "graph/triangulation.hpp"

namespace bayes {

enum class ExactMethod : std::uint8_t {
  automatic,
  shafer_shenoy,
  hugin,
  variable_elimination,
  loop_cutset,
  recursive_conditioning,
};

inline constexpr double default_max_operations = 5e10;

struct ExactOptions {
  ExactMethod method = ExactMethod::automatic;
  /// With none, orders are searched for with an effort in proportion to the work at stake.
  std::optional<Heuristic> order{};
  /// The most multiplications that one query may take.
  double max_operations = default_max_operations;
  /// Recursive conditioning: the most results that it remembers; with none, what memory allows.
  std::optional<double> cache_cells{};
};

}  // namespace bayes
