#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/number_moments.hpp"
#include "decision/policies.hpp"

namespace bayes {

/// What a decision's node is, in the network that answers some question.
enum class DecisionUse : std::uint8_t {
  as_stored,  ///< Its history, if it has one.
  set,        ///< A uniform root, so that to observe it is to set it.
  policy,     ///< The function that its best policy is.
};

/// One for each of a diagram's `decisions`.
using DecisionUses = std::vector<DecisionUse>;

/// With every decision `set`.
DecisionUses all_set(const InfluenceDiagram& diagram);

/// For a question about `asked`, given the variables in `fixed`, which are observed or set, and in
/// `weighed`. An open decision follows its policy, unless the answer does not depend on it. Without
/// utilities there is no policy, and it takes each state alike.
DecisionUses uses_in_query(const InfluenceDiagram& diagram, std::span<const VariableId> asked,
                           const Evidence& fixed, std::span<const VariableId> weighed);

/// The same for a row function, which describes rows: a decision with a history keeps it.
DecisionUses uses_in_row(const InfluenceDiagram& diagram, std::span<const VariableId> asked,
                         const Evidence& row);

/// The model with the same variables, in which the decisions are used so. `policies` are needed
/// only for those that follow them.
Model decided_model(const InfluenceDiagram& diagram, const DecisionUses& uses,
                    std::span<const Policy> policies, Context& context);

/// Of one utility. `inference` is on a `decided_model`.
MeanAndDeviation utility_moments(const InfluenceDiagram& diagram, VariableId utility,
                                 Inference& inference, const Evidence& evidence, Context& context,
                                 const ExactOptions& options = {});

}  // namespace bayes
