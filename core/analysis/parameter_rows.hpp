#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "base/context.hpp"
#include "network/network.hpp"

namespace bayes {

/// One stored row of a distribution, and where it applies.
struct ParameterRow {
  struct Condition {
    VariableId parent;
    State state;
  };

  /// The row's position among those of `cells_of`.
  std::size_t index;
  /// "table", "leaf", "effect" or "leak".
  std::string_view kind;
  /// For a leaf, the first of the paths that lead to it.
  std::span<const Condition> given;
};

/// Visits a node's stored rows, but for leaves that no parents' states lead to.
void for_each_parameter_row(const Network& network, VariableId id, Context& context,
                            const std::function<void(const ParameterRow&)>& visit);

}  // namespace bayes
