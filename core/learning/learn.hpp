#pragma once

#include <functional>

#include "learning/prepare.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

struct LearnOptions {
  PrepareOptions columns{};
  /// Gives the search's options once the variables are known, since constraints name them.
  std::function<StructureOptions(const std::vector<Variable>&, const NameIndex&)> structure{};
  ParameterOptions parameters{};
  /// Whether bins and arcs are ours to choose by cross-validation: no algorithm or score is named.
  bool tune = false;
  /// Whether to send notices and warnings; folds do not.
  bool announce = true;
};

/// From raw columns to a model: variables, bins, arcs and parameters.
Model learn(const RawTable& table, const LearnOptions& options, Context& context);

}  // namespace bayes
