#pragma once

#include <optional>
#include <vector>

#include "inference/inference.hpp"

// What a model says about one row at a time, through the row functions of `Inference`. This file
// judges the values that a row has: how likely they are together (`log_likelihood`), how far each
// moves a prediction (`explain`), and how likely each is given the others (`surprises`).
// imputation.hpp fills in the values that a row lacks.

namespace bayes {

/// A row's evidence, and which of its values training never saw.
struct ObservedRow {
  explicit ObservedRow(int variables) : evidence(variables) {
    evidence.numbers.assign(variables, Evidence::no_number);
  }

  Evidence evidence;
  /// The variables whose value training never saw. They are unobserved.
  std::vector<VariableId> unseen;

  /// A number that training never saw, and that has the state of its nearest neighbour.
  struct NearValue {
    VariableId variable;
    /// `StateMatcher::steps_from_neighbour`.
    double steps;
  };
  std::vector<NearValue> near;
};

// `training_rows` is 0 when unknown.

/// The log density of the raw values, summed over the unobserved variables; minus infinity for an
/// impossible row.
double log_likelihood(Inference& inference, const ObservedRow& row, double training_rows,
                      Context& context);

struct Effect {
  VariableId variable;
  /// None for an impossible row.
  std::optional<double> log_odds;
};

/// For each other observed variable, the log-odds of the target's state with it minus without it;
/// the largest in size first.
std::vector<Effect> explain(Inference& inference, const Evidence& row, VariableId target,
                            State state, Context& context);

struct Surprise {
  VariableId variable;
  /// Of the value given all the others; none when those are impossible together.
  std::optional<double> probability;
  /// The likeliest ordinary state given the others, or `unobserved`.
  State expected = unobserved;
};

/// One per value of the row, the least probable first.
std::vector<Surprise> surprises(Inference& inference, const ObservedRow& row, double training_rows,
                                Context& context);

}  // namespace bayes
