#pragma once

#include <map>
#include <memory>
#include <optional>

#include "decision/decided_model.hpp"
#include "pg/models/model_cache.hpp"

namespace bayes::pg {

/// A part of a loaded influence diagram: its policies, and the networks in which they are followed.
/// Each is made on first use.
class SolvedDiagram {
 public:
  SolvedDiagram(const Model& model, Context& context) : diagram_(model, context) {}

  const InfluenceDiagram& diagram() const { return diagram_; }
  /// Throws unless it has utilities, and decisions in an order that the model may be trusted with.
  void require_solvable(Context& context);

  // `whole` is the model whose part this is. A local optimum draws a notice at each use.

  const Solution& solution(const std::shared_ptr<LoadedModel>& whole, Context& context);
  /// It is `whole` itself when every decision is used as it is stored, and is valid only while
  /// `whole` is held.
  std::shared_ptr<LoadedModel> decided(const std::shared_ptr<LoadedModel>& whole,
                                       const DecisionUses& uses, Context& context);

 private:
  InfluenceDiagram diagram_;
  bool is_solvable_ = false;
  std::optional<Solution> solution_;
  std::map<DecisionUses, std::shared_ptr<LoadedModel>> decided_;
};

/// The graph of any model, with its decisions and utilities.
inline const InfluenceDiagram& diagram_of(LoadedModel& model, Context& context) {
  return model.part<SolvedDiagram>(context).diagram();
}

/// `LoadedModel::require_variable`, for functions that take a utility's name too.
VariableId require_node(LoadedModel& model, std::string_view name, Context& context);

}  // namespace bayes::pg
