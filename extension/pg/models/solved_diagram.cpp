#include "pg/models/solved_diagram.hpp"

#include <algorithm>

#include "decision/causal_checks.hpp"

namespace bayes::pg {

void SolvedDiagram::require_solvable(Context& context) {
  if (is_solvable_) return;
  if (diagram_.decisions().empty()) {
    throw Error(ErrorKind::wrong_object, "the model has no decision",
                R"(Add one with bn.set_variable and {"kind": "decision"}.)");
  }
  if (const std::optional<Error> disorder = diagram_.find_disorder(context)) throw Error(*disorder);
  if (diagram_.utilities().empty()) {
    throw Error(ErrorKind::wrong_object,
                "the model has no utility, so no choice is better than another",
                R"(Add one with bn.set_variable and {"kind": "utility"}.)");
  }
  require_sound_decisions(diagram_, context);
  is_solvable_ = true;
}

const Solution& SolvedDiagram::solution(const std::shared_ptr<LoadedModel>& whole,
                                        Context& context) {
  if (!solution_) {
    require_solvable(context);
    const std::shared_ptr<LoadedModel> open = decided(whole, all_set(diagram_), context);
    solution_ = solve(diagram_, open->part<Inference>(context), Evidence(diagram_.network().size()),
                      std::nullopt, context);
  }
  if (!solution_->is_optimal) announce_local_optimum(context);
  return *solution_;
}

std::shared_ptr<LoadedModel> SolvedDiagram::decided(const std::shared_ptr<LoadedModel>& whole,
                                                    const DecisionUses& uses, Context& context) {
  // Each is a copy of the network.
  constexpr std::size_t most_kept = 8;
  if (std::ranges::count(uses, DecisionUse::as_stored) == std::ssize(uses)) return whole;
  std::span<const Policy> policies;
  if (std::ranges::count(uses, DecisionUse::policy) > 0)
    policies = solution(whole, context).policies;
  if (const auto found = decided_.find(uses); found != decided_.end()) return found->second;
  if (decided_.size() == most_kept) decided_.clear();
  auto made = std::make_shared<LoadedModel>(decided_model(diagram_, uses, policies, context),
                                            whole->digest(), context.memory());
  // Continuous variables show the same bins however the decisions are made.
  made->part<Inference>(context) =
      Inference(whole->part<Inference>(context).compiled().for_variant(made->network()), context);
  decided_.emplace(uses, made);
  return made;
}

VariableId require_node(LoadedModel& model, std::string_view name, Context& context) {
  if (!model.model().utilities.empty() && !model.network().names().find(name)) {
    if (const auto utility = diagram_of(model, context).names().find(name)) return *utility;
  }
  return model.require_variable(name);
}

}  // namespace bayes::pg
