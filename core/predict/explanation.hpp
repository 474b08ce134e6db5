#pragma once

#include <optional>
#include <vector>

#include "predict/predictor.hpp"
#include "predict/shapley.hpp"

// Splits a prediction among a row's values. What is explained is the log-odds of a state, or a
// number's mean, and the effects add up to that less its value without any evidence.
//
// A network's effects are Shapley values, in the game whose value is the prediction from some of
// the row. A regression's come from its own terms and trees, at a small multiple of the cost of
// predicting. They stand for the network's part of the blend too, since both estimate one function.
// What a guessed input adds goes to the neighbours in the graph that suggested it, and what is
// still unexplained is spread by the inputs' importance.

namespace bayes {

struct Effect {
  VariableId variable;
  /// None for an impossible row.
  std::optional<double> size;
};

/// One for each other variable that the row tells of, the largest in size first. Without a state,
/// the variable is numeric.
std::vector<Effect> explain(Predictor& predictor, const ObservedRow& row,
                            std::optional<State> state, Context& context,
                            ShapleyEffort effort = {});

/// What each input of the regression adds to its own prediction of the last row, about the mean
/// over its training rows.
std::vector<double> regression_effects(Predictor& predictor, std::optional<State> state,
                                       Context& context);

}  // namespace bayes
