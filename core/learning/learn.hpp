#pragma once

#include <functional>

#include "learning/prepare/prepare.hpp"
#include "learning/training.hpp"
#include "structure/structure_options.hpp"

// Learning a whole model from a source's raw columns.
//
// - training.hpp reads the rows, or a sample of them, and entities/ decides which of them are one
//   piece of evidence.
// - prepare/ turns the columns into variables and coded rows.
// - tuning/ chooses arcs, bins and NULL states by leave-one-out likelihood. Where the user has
//   named an algorithm, a score or a prior, or there are hidden variables, discovery/ runs a plain
//   search instead.
// - training.hpp then has parameters/ estimate the distributions from all the source's rows.
// - regressions/ gives a tuned network a regression for its target, or else for its columns, and
//   blends the two. columns/ finds the rules that the rows keep.
// - family_checks.hpp records where the rows contradict the graph.
//
// learn.cpp runs the steps from prepare/ on. evaluation/ judges models, and repeats those steps for
// each fold of a cross-validation. update/ adds rows to a model that exists.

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
  /// Whether default learning may add regressions.
  bool wants_regressions = true;
  /// Whether to send notices and warnings.
  bool announce = true;
};

/// From raw columns to a model: variables, bins, arcs and parameters.
Model learn(const Training& training, const LearnOptions& options, Context& context);

}  // namespace bayes
