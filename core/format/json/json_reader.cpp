// Reads a model's variables and provenance from JSON.

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "format/json/json.hpp"
#include "format/json/json_record.hpp"
#include "format/written_states.hpp"
#include "model/slices.hpp"

namespace bayes {
namespace {

void read_member(Json object, std::string_view key, double& value) {
  if (const auto member = object.find(key)) value = member->number();
}

void read_member(Json object, std::string_view key, std::string& value) {
  if (const auto member = object.find(key)) value = member->string();
}

State read_special_state(Json entry, std::string_view key, const Variable& variable) {
  const std::optional<Json> member = entry.find(key);
  if (!member) return unobserved;
  const auto found =
      std::find(variable.domain.states.begin(), variable.domain.states.end(), member->label());
  if (found == variable.domain.states.end()) {
    member->fail(fmt::format("{} is not a state of {}", quote(key), quote(variable.name)));
  }
  return static_cast<State>(found - variable.domain.states.begin());
}

std::vector<BinSummary> read_bin_summaries(Json list) {
  if (list.items().size() > max_states) list.fail("there are more bins than states");
  std::vector<BinSummary> bins;
  for (const Json bin : list.items()) {
    bin.allow_keys({"mean", "quantiles", "infinite_share", "weights", "chosen_share"});
    bins.push_back({.mean = bin.at("mean").number()});
    if (const auto quantiles = bin.find("quantiles")) bins.back().quantiles = quantiles->numbers();
    read_member(bin, "infinite_share", bins.back().infinite_share);
    if (const auto weights = bin.find("weights")) bins.back().weights = weights->numbers();
    read_member(bin, "chosen_share", bins.back().chosen_share);
  }
  return bins;
}

Variable read_continuous_variable(Json entry, std::string name) {
  if (const auto states = entry.find("states"))
    states->fail(fmt::format("the continuous variable {} cannot have states", quote(name)));
  entry.at("gaussian");
  entry.allow_keys({"name", "parents", "kind", "type", "null_fraction", "note", "statistics",
                    "notation", "gaussian"});
  Variable variable = continuous_variable(std::move(name));
  if (const auto kind = entry.find("kind")) {
    const VariableKind chosen = kind->choice(variable_kinds);
    if (chosen == VariableKind::hidden) variable.role = Role::hidden;
    if (chosen != variable.kind()) kind->fail("a \"gaussian\" variable is continuous or hidden");
  }
  if (const auto type = entry.find("type")) variable.codec.type = type->choice(value_types);
  read_member(entry, "null_fraction", variable.codec.null_fraction);
  read_member(entry, "note", variable.codec.note);
  if (const auto notation = entry.find("notation"))
    read_json_value(*notation, variable.codec.notation);
  return variable;
}

/// In a dynamic network, a parent such as `x[-1]` needs no entry.
void declare_lags(Json entry, NetworkBuilder& builder) {
  const auto declare = [&](std::string_view name, Offset where) {
    const std::optional<StepName> split = split_step_name(name);
    const auto base = split ? builder.find_variable(split->variable) : std::nullopt;
    if (split && base && split->step < 0) builder.lag_of(*base, -split->step, where);
  };
  if (const auto parents = entry.find("parents")) {
    for (const Json parent : parents->items()) declare(parent.label(), parent.where());
  } else if (const auto gaussian = entry.find("gaussian")) {
    for_each_slope(*gaussian, [&](Json slope) { declare(slope.key(), slope.where()); });
  }
}

/// Returns the entries in the order of their variables. Those of steps and utilities come last.
std::vector<Json> declare_variables(Json list, bool is_dynamic, NetworkBuilder& builder) {
  std::vector<Json> entries;
  std::vector<Json> steps;
  std::vector<Json> utilities;
  for (const Json entry : list.items()) {
    std::string name = entry.at("name").label();
    if (is_dynamic && node_kind_of(entry) != NodeKind::chance)
      entry.fail("a dynamic network cannot have decisions or utilities");
    if (node_kind_of(entry) == NodeKind::utility) {
      utilities.push_back(entry);
      continue;
    }
    if (is_dynamic && split_step_name(name) && !entry.find("states") && !entry.find("kind")) {
      steps.push_back(entry);
      continue;
    }
    builder.add_variable(read_json_variable(entry, std::move(name)), entry.where());
    entries.push_back(entry);
  }
  for (const Json entry : steps) {
    entry.allow_keys(with_distribution_keys({"name", "parents", "statistics"}));
    const std::string name = entry.at("name").label();
    const auto [variable, step] = split_step_name(name).value();
    builder.add_step_of(builder.require_variable(variable, entry.where()), step, entry.where());
    entries.push_back(entry);
  }
  for (const Json entry : utilities) {
    builder.add_utility(entry.at("name").label(), entry.where());
    entries.push_back(entry);
  }
  for (const Json entry : entries) {
    if (is_dynamic) declare_lags(entry, builder);
  }
  return entries;
}

Setting read_setting(Json value) {
  if (value.is(JsonKind::boolean)) return value.boolean();
  if (value.is(JsonKind::number)) return value.number();
  if (!value.is(JsonKind::object)) return std::string(value.string());
  // JSON has no number for an infinity or NaN.
  value.allow_keys({"number"});
  const std::optional<double> number = parse_value(value.at("number").string(), ValueType::real);
  return number.value_or(std::numeric_limits<double>::quiet_NaN());
}

Provenance read_provenance(Json object, const NetworkBuilder& builder, MemoryMeter& memory) {
  object.allow_keys({"source", "learned_at", "training_rows", "target", "origin", "fixed_arcs",
                     "ignored", "settings", "held_out", "contradictions", "tiers"});
  Provenance provenance;
  read_member(object, "source", provenance.source);
  read_member(object, "learned_at", provenance.learned_at);
  read_member(object, "training_rows", provenance.training_rows);
  read_member(object, "target", provenance.target);
  if (const auto origin = object.find("origin")) provenance.origin = origin->choice(graph_origins);
  if (const auto arcs = object.find("fixed_arcs")) {
    for (const Json arc : arcs->items()) {
      arc.allow_keys({"parent", "child"});
      memory.make_room(provenance.fixed_arcs);
      provenance.fixed_arcs.push_back(
          {builder.require_variable(arc.at("parent").string(), arc.where()),
           builder.require_variable(arc.at("child").string(), arc.where())});
    }
  }
  if (const auto ignored = object.find("ignored")) {
    for (const Json column : ignored->items()) {
      column.allow_keys({"name", "reason", "value"});
      memory.make_room(provenance.ignored);
      provenance.ignored.push_back(
          {std::string(column.at("name").string()), std::string(column.at("reason").string())});
      read_member(column, "value", provenance.ignored.back().value);
    }
  }
  if (const auto settings = object.find("settings")) {
    for (const Json setting : settings->members()) {
      memory.add(2 * sizeof(Settings::value_type));
      provenance.settings.emplace(setting.key(), read_setting(setting));
    }
  }
  if (const auto metrics = object.find("held_out")) read_json_value(*metrics, provenance.held_out);
  if (const auto found = object.find("contradictions"))
    read_json_value(*found, provenance.contradictions);
  if (const auto tiers = object.find("tiers")) read_json_value(*tiers, provenance.tiers);
  return provenance;
}

}  // namespace

Variable read_json_variable(Json entry, std::string name) {
  static const std::vector<std::string_view> keys = with_distribution_keys(
      {"name", "states", "parents", "kind", "type", "cuts", "bins", "pooled_state", "pooled_values",
       "null_state", "null_fraction", "note", "statistics", "pooled_weights", "follows_values",
       "notation", "values"});
  const bool is_decision = node_kind_of(entry) == NodeKind::decision;
  if (is_decision) {
    std::vector<std::string_view> of_decision = keys;
    std::ranges::replace(of_decision, std::string_view("statistics"), "history");
    of_decision.emplace_back("remembers");
    entry.allow_keys(of_decision);
  } else {
    entry.allow_keys(keys);
  }
  const auto kind = is_decision ? std::nullopt : entry.find("kind");
  if ((entry.find("gaussian") && !is_decision) ||
      (kind && kind->choice(variable_kinds) == VariableKind::continuous))
    return read_continuous_variable(entry, std::move(name));
  Variable variable{.name = std::move(name), .domain = entry.at("states").labels()};
  if (const auto type = entry.find("type")) variable.codec.type = type->choice(value_types);
  if (const auto cuts = entry.find("cuts")) {
    if (cuts->items().size() >= max_states) cuts->fail("there are more cuts than states");
    set_written_cuts(variable, cuts->numbers());
  }
  if (kind) variable.set_kind(kind->choice(variable_kinds));
  if (is_decision && entry.find("bins")) variable.set_kind(VariableKind::binned);
  if (const auto bins = entry.find("bins")) variable.codec.bins = read_bin_summaries(*bins);
  variable.domain.pooled_state = read_special_state(entry, "pooled_state", variable);
  variable.domain.null_state = read_special_state(entry, "null_state", variable);
  if (const auto pooled = entry.find("pooled_values"))
    variable.codec.pooled_values = pooled->labels();
  read_member(entry, "null_fraction", variable.codec.null_fraction);
  read_member(entry, "note", variable.codec.note);
  if (const auto weights = entry.find("pooled_weights"))
    variable.codec.pooled_weights = weights->numbers();
  if (const auto follows = entry.find("follows_values"))
    variable.codec.follows_values = follows->boolean();
  if (const auto notation = entry.find("notation"))
    read_json_value(*notation, variable.codec.notation);
  if (const auto values = entry.find("values")) variable.codec.values = values->numbers();
  return variable;
}

Model read_json(SourceText source, Context& context) {
  const JsonDocument document(source.text(), source, context);
  const Json root = document.root();
  if (const auto version = root.find("version");
      version && !(version->number() >= 1 && version->number() <= json_version)) {
    source.fail(
        version->where(),
        fmt::format("the model is of format version {}, and this release reads versions up to {}",
                    version->number(), json_version),
        "Install the release of pg_bayes that wrote it, or a later one.", ErrorKind::unsupported);
  }
  root.allow_keys({"version", "variables", "provenance", "regressions", "rules", "time"});

  NetworkBuilder builder(source, CptRowRule::lossless, context);
  const std::optional<Json> time = root.find("time");
  const std::vector<Json> entries =
      declare_variables(root.at("variables"), time.has_value(), builder);
  for (VariableId id = 0; id < std::ssize(entries); ++id) {
    const NodeKind kind = node_kind_of(entries[id]);
    if (kind == NodeKind::chance) read_json_family(entries[id], id, builder);
    if (kind == NodeKind::decision) read_json_decision(entries[id], id, builder);
    if (kind == NodeKind::utility) read_json_utility(entries[id], id, builder);
  }

  MemoryMeter memory(context, "reading JSON");
  Provenance provenance;
  if (const auto object = root.find("provenance")) {
    provenance = read_provenance(*object, builder, memory);
  }
  Model model = std::move(builder).finish_model();
  model.provenance = std::move(provenance);
  if (const auto regressions = root.find("regressions"))
    read_json_value(*regressions, model.regressions);
  if (const auto rules = root.find("rules")) read_json_value(*rules, model.rules);
  if (time) {
    read_json_value(*time, model.dynamics.emplace());
    validate_dynamics(model, context);
  }
  return model;
}

}  // namespace bayes
