#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "decision/decided_model.hpp"
#include "pg/call.hpp"
#include "pg/queries/row_input.hpp"
#include "predict/imputation.hpp"
#include "predict/predictor.hpp"

namespace bayes::pg {

/// What a row function keeps from one row to the next at its place in a query.
class RowSite {
 public:
  /// With the model and the other arguments of this call.
  static RowSite& of(Call& call, RowInput::Accepts accepts);
  RowSite(Call& call, std::shared_ptr<LoadedModel> loaded, RowInput::Accepts accepts);

  const Variable& target_variable() const { return predictor->variable(); }
  /// The arguments that choose how rows are imputed, as one string to compare.
  const std::string& settings() const { return watched_.joined(); }

  /// Warns about the row just solved if it is odd and the statement has not warned yet, and
  /// returns whether it is odd.
  bool report(bool possible, Context& context);

  const std::shared_ptr<LoadedModel> model;
  Inference& inference;
  RowInput input;
  Imputer imputer;

  InferenceMethod method;
  FillRule fill = FillRule::joint;
  VariableId target = unobserved;
  /// None where the function has no such argument, or `explain` was given NULL.
  std::optional<State> state;
  /// Of the target.
  Predictor* predictor = nullptr;
  /// Room for a row with its NULLs filled.
  RowValues filled{0};
  struct Draws {
    /// Counts the rows drawn for, so that each has its own random numbers under one seed.
    std::uint64_t rows = 0;
    /// The first row's seed. Each row's nth draw shares that with n.
    std::uint64_t first_seed = 0;
  };
  /// One for the place in the query, whichever decisions are open.
  std::shared_ptr<Draws> draws = std::make_shared<Draws>();

 private:
  void read_arguments(Call& call);
  /// The site of the model in which the decisions that this call's input leaves open follow their
  /// policies. A decision with a history is predicted from that, like any column.
  RowSite& with_policies(Call& call);

  RowInput::Accepts accepts_;
  WatchedArguments watched_;
  std::map<DecisionUses, std::unique_ptr<RowSite>> decided_;
  /// For a call with a method or options. A named method uses the network alone.
  std::optional<Predictor> own_predictor_;
};

}  // namespace bayes::pg
