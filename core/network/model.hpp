#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/options.hpp"
#include "network/network.hpp"

namespace bayes {

/// Who chose the arcs, which decides what they say about causes.
enum class GraphOrigin : std::uint8_t {
  given,       ///< The user: every direction stands.
  learned,     ///< A search: only directions shared by the equivalence class stand.
  predictive,  ///< A search for predicting a target: no direction stands.
};

inline constexpr Choice<GraphOrigin> graph_origins[] = {{"given", GraphOrigin::given},
                                                        {"learned", GraphOrigin::learned},
                                                        {"predictive", GraphOrigin::predictive}};

struct IgnoredColumn {
  std::string name;
  std::string reason;

  bool operator==(const IgnoredColumn&) const = default;
};

/// How a model came to be.
struct Provenance {
  std::string source;
  /// Seconds since 1970; 0 when unknown.
  double learned_at = 0;
  /// The sum of the rows' weights.
  double training_rows = 0;
  /// A variable's name, or empty.
  std::string target;
  GraphOrigin origin = GraphOrigin::given;
  /// Arcs of the network whose direction the user fixed with `required`, `forbidden` or `tiers`.
  std::vector<Arc> fixed_arcs;
  std::vector<IgnoredColumn> ignored;
  /// The arguments used and what the methods report, such as "algorithm" and "converged".
  Settings settings;

  bool operator==(const Provenance&) const = default;
};

/// The content of a `bn.network` value.
struct Model {
  Network network;
  Provenance provenance{};

  bool operator==(const Model&) const = default;
};

}  // namespace bayes
