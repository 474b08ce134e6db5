// Reads decisions and utilities from JSON.

#include <fmt/core.h>

#include "format/json/json.hpp"

namespace bayes {
namespace {

std::vector<VariableId> parents_or(Json entry, const NetworkBuilder& builder,
                                   std::vector<VariableId> otherwise) {
  const std::optional<Json> list = entry.find("parents");
  return list ? read_json_parents(*list, builder) : std::move(otherwise);
}

std::vector<double> listed_values(Json values, Context& context) {
  MemoryMeter memory(context, "reading JSON");
  std::vector<double> numbers;
  const auto is_array = [](Json value) { return value.is(JsonKind::array); };
  for_each_nested(values, is_array, [&](Json value) {
    memory.make_room(numbers);
    numbers.push_back(value.number());
  });
  return numbers;
}

std::vector<double> values_by_rule(Json rules, VariableId id, NetworkBuilder& builder) {
  std::vector<double> values(
      builder.claim_cells(id, builder.shape(id).configurations(), rules.where()));
  double value = 0;
  read_rules(
      rules, "value", id, builder,
      [&](Json given, const std::string& /*what*/) { value = given.number(); },
      [&](std::size_t configuration) { values[configuration] = value; });
  return values;
}

}  // namespace

NodeKind node_kind_of(Json entry) {
  const std::optional<Json> kind = entry.find("kind");
  static constexpr Choice<NodeKind> kinds[] = {
      {"category", NodeKind::chance},   {"binned", NodeKind::chance},
      {"hidden", NodeKind::chance},     {"continuous", NodeKind::chance},
      {"decision", NodeKind::decision}, {"utility", NodeKind::utility}};
  static_assert(std::size(kinds) == std::size(variable_kinds) + 2);
  return kind ? kind->choice(kinds) : NodeKind::chance;
}

void read_json_decision(Json entry, VariableId id, NetworkBuilder& builder,
                        std::vector<VariableId> parents, bool remembers) {
  for (const std::string_view key : distribution_keys()) {
    if (const auto found = entry.find(key)) {
      builder.fail(id, found->where(), fmt::format("a decision has no {}", quote(key)),
                   "Its policy is found from the utilities. Give it only states and parents.");
    }
  }
  if (const auto history = entry.find("history")) {
    history->allow_keys(with_distribution_keys({"parents", "statistics"}));
    read_json_family(*history, id, builder);
  }
  if (const auto memory = entry.find("remembers")) remembers = memory->boolean();
  builder.make_decision(id, std::string(remembers ? "" : limited_memory), entry.where());
  builder.set_parents(id, parents_or(entry, builder, std::move(parents)), entry.where());
}

void read_json_utility(Json entry, VariableId id, NetworkBuilder& builder,
                       std::vector<VariableId> parents, std::string times) {
  entry.allow_keys({"name", "kind", "parents", "values", "times"});
  builder.set_parents(id, parents_or(entry, builder, std::move(parents)), entry.where());
  if (const auto name = entry.find("times"))
    times = builder.variable(builder.require_variable(name->label(), name->where())).name;
  const Json values = entry.at("values");
  const bool has_rules = values.is(JsonKind::array) && !values.items().empty() &&
                         values.items().front().is(JsonKind::object);
  builder.set_values(
      id,
      has_rules ? values_by_rule(values, id, builder) : listed_values(values, builder.context()),
      values.where(), std::move(times));
}

}  // namespace bayes
