#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.hpp"
#include "discretize/cuts.hpp"
#include "parameters/parameter_options.hpp"

namespace bayes {

/// One entry of the `variables` argument: how the user wants a column treated.
struct ColumnOptions {
  /// A column, or a new variable when `hidden` is set.
  std::string name;
  std::optional<VariableKind> kind{};
  /// Numbers, or text in the column's type.
  std::optional<std::vector<Setting>> cuts{};
  std::optional<CutMethod> method{};
  std::optional<int> bins{};
  /// Whether NULL is a state; without it, `learn` decides.
  std::optional<bool> null_is_state{};
  /// The states in their order, or with `cuts` the names of the bins.
  std::vector<std::string> states{};
  VariableParameters parameters{};

  bool is_hidden() const { return kind == VariableKind::hidden; }
  /// Whether the user has chosen the bins, so that nothing may refine them.
  bool fixes_bins() const { return cuts || method || bins; }
};

/// Reads the JSON object, and refuses unknown keys and contradictions.
std::vector<ColumnOptions> read_column_options(std::string_view json);

}  // namespace bayes
