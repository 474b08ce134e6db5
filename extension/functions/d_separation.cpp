#include "graph/d_separation.hpp"

#include <algorithm>

#include "pg/call.hpp"
#include "pg/models/model_cache.hpp"

namespace bayes::pg {
namespace {

std::vector<VariableId> variables_named(const LoadedModel& model,
                                        const std::vector<std::string>& names, Context& context) {
  std::vector<VariableId> ids;
  ids.reserve(names.size());
  for (const std::string& name : names) {
    context.poll();
    ids.push_back(model.require_variable(name));
  }
  return ids;
}

}  // namespace

BN_FUNCTION(d_separated) {
  const LoadedModel& model = *call.model();
  const auto first = variables_named(model, call.texts("x"), call.context());
  const auto second = variables_named(model, call.texts("y"), call.context());
  const auto given = variables_named(
      model, call.optional_texts("given").value_or(std::vector<std::string>()), call.context());
  return call.result(d_separated(model.network().dag(), first, second, given));
}

BN_FUNCTION(markov_blanket) {
  const LoadedModel& model = *call.model();
  std::vector<std::string> names;
  for (const VariableId id :
       markov_blanket(model.network().dag(), model.require_variable(call.text("variable")))) {
    names.push_back(model.network().variable(id).name);
  }
  std::ranges::sort(names);
  return call.result(names);
}

}  // namespace bayes::pg
