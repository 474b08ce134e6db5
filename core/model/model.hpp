#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/options.hpp"
#include "model/network.hpp"

// A model is a network and its provenance. The network (network.hpp) has a node for each variable
// of the schema, with its parents, its conditional distribution and the statistics behind that. The
// joint distribution is the product of the conditional ones.
//
// A network is valid by construction and never changes. To edit one, `release` its nodes, change
// them (state_order.hpp moves states), and construct another. `Evidence` is what a query or a row
// says about the variables.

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
constexpr const auto& choices_of(GraphOrigin /*any*/) {
  return graph_origins;
}

struct IgnoredColumn {
  static constexpr const char* member_names[] = {"name", "reason"};

  std::string name;
  std::string reason;

  bool operator==(const IgnoredColumn&) const = default;
};

/// How a model came to be.
struct Provenance {
  static constexpr const char* member_names[] = {"source",  "learned_at", "training_rows",
                                                 "target",  "origin",     "fixed_arcs",
                                                 "ignored", "settings"};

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

/// Throws `malformed_input` unless the provenance fits the network.
void validate_provenance(const Model& model, Context& context);

}  // namespace bayes
