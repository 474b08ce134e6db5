#pragma once

#include <algorithm>

#include "model/model.hpp"

namespace bayes {

/// Whether it is a decision that only enters utilities and other decisions, so that no column is
/// expected for it.
inline bool is_added_decision(const Model& model, std::string_view name) {
  const auto decision = std::ranges::find(model.decisions, name, &Decision::name);
  return decision != model.decisions.end() && !decision->has_history &&
         model.network.children(model.network.names().require(name, "variable")).empty();
}

}  // namespace bayes
