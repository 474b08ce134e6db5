#pragma once

#include <functional>

#include "learning/prepare/prepare.hpp"
#include "learning/training.hpp"
#include "structure/structure_options.hpp"

namespace bayes {

struct LearnOptions {
  PrepareOptions columns{};
  /// Gives the search's options once the variables are known, since constraints name them.
  std::function<StructureOptions(const NameIndex&)> structure{};
  /// The prior of the `bde` score.
  std::shared_ptr<const Network> prior_model{};
  ParameterOptions parameters{};
  /// Whether the user named a score, and so wants the graph that is best by it.
  bool score_is_named = false;
  /// Whether to send notices and warnings.
  bool announce = true;
};

/// From raw columns to a model: variables, bins, arcs and parameters.
Model learn(const Training& training, const LearnOptions& options, Context& context);

}  // namespace bayes
