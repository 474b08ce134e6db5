// Reads a variable's parents, and its table or function, from JSON.

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "format/json/json.hpp"
#include "format/json/json_record.hpp"

namespace bayes {
namespace {

template <class Kind>
constexpr bool has_own_syntax =
    std::is_same_v<Kind, Table> || std::is_same_v<Kind, SparseTable> ||
    std::is_same_v<Kind, Deterministic> || std::is_same_v<Kind, DecisionGraph> ||
    std::is_same_v<Kind, Noisy> || std::is_same_v<Kind, LinearGaussian>;

/// Calls `visit` with an empty distribution of each kind that JSON holds as the object of its
/// members.
template <class Visit>
void for_each_plain_kind(Visit visit) {
  const auto visit_if_plain = [&]<class Kind>(Kind&& kind) {
    if constexpr (!has_own_syntax<Kind>) visit(std::forward<Kind>(kind));
  };
  [&]<class... Kinds>(const std::variant<Kinds...>*) {
    (visit_if_plain(Kinds{}), ...);
  }(static_cast<Distribution*>(nullptr));
}

Json find_distribution(Json entry, VariableId id, const NetworkBuilder& builder) {
  std::optional<Json> found;
  for (const std::string_view key : distribution_keys()) {
    const std::optional<Json> member = entry.find(key);
    if (member && found) {
      builder.fail(id, member->where(),
                   fmt::format("it has both {} and {}", quote(found->key()), quote(key)));
    }
    if (member) found = member;
  }
  if (!found) {
    builder.fail(id, entry.where(), "it has no probabilities",
                 "Give it one of the keys table, sparse, deterministic, tree, diagram, noisy_or, "
                 "noisy_and, noisy_max, noisy_min and gaussian.");
  }
  return *found;
}

/// A noisy distribution names its parents in its effects, so they need not be listed again.
std::vector<VariableId> read_parents(Json entry, Json distribution, const NetworkBuilder& builder,
                                     const std::vector<VariableId>& otherwise) {
  std::vector<VariableId> parents;
  if (const auto list = entry.find("parents")) {
    parents = read_json_parents(*list, builder);
  } else if (distribution.key().starts_with("noisy")) {
    for (const Json effect : distribution.at("effects").members()) {
      parents.push_back(builder.require_variable(effect.key(), effect.where()));
    }
  } else {
    parents = otherwise;
  }
  if (!entry.find("parents") && distribution.key() == "gaussian")
    add_sloped_parents(distribution, builder, parents);
  return parents;
}

/// For each parent, the states that a rule's "given" allows: all of them if it is not named.
std::vector<std::vector<State>> allowed_states(Json given, VariableId id, NetworkBuilder& builder) {
  const std::vector<VariableId>& parents = builder.parents(id);
  std::vector<std::vector<State>> allowed(parents.size());
  for (const Json condition : given.members()) {
    const int position = builder.require_parent(id, condition.key(), condition.where());
    const std::vector<std::string> labels =
        condition.is(JsonKind::array) ? condition.labels() : std::vector{condition.label()};
    if (labels.empty() || !allowed[position].empty()) {
      builder.fail(id, condition.where(),
                   fmt::format("a rule must give {} once, with a state", quote(condition.key())));
    }
    for (const std::string& label : labels) {
      allowed[position].push_back(
          builder.require_state(parents[position], label, condition.where()));
    }
  }
  for (std::size_t position = 0; position < parents.size(); ++position) {
    if (!allowed[position].empty()) continue;
    allowed[position].resize(builder.shape(id).parent_states[position]);
    std::iota(allowed[position].begin(), allowed[position].end(), 0);
  }
  return allowed;
}

bool holds_rules(Json value, std::string_view key) {
  if (!value.is(JsonKind::array) || value.items().empty()) return false;
  const Json first = value.items().front();
  if (!first.is(JsonKind::object)) return false;
  // A CPT row keyed by state holds only numbers, so a state named like a rule's key does not
  // mislead.
  const auto is_rule_member = [&](std::string_view name) {
    const std::optional<Json> member = first.find(name);
    return member && !member->is(JsonKind::number);
  };
  return is_rule_member("given") || is_rule_member(key) || key == "state";
}

/// Appends the CPT rows, which are the innermost of arrays nested to any depth.
void read_listed_cpt_rows(Json table, VariableId id, NetworkBuilder& builder,
                          std::vector<double>& cells) {
  const std::size_t width = builder.shape(id).states;
  const auto needed = static_cast<std::size_t>(builder.shape(id).configurations());
  const auto holds_cpt_rows = [](Json value) {
    return value.is(JsonKind::array) && !value.items().empty() &&
           !value.items().front().is(JsonKind::number);
  };
  for_each_nested(table, holds_cpt_rows, [&](Json value) {
    const std::size_t configuration = cells.size() / width;
    if (configuration == needed) {
      builder.fail(id, value.where(), fmt::format("its table has more than {} rows", needed));
    }
    read_json_cpt_row(
        value, id, builder, [&] { return builder.describe_cpt_row(id, configuration); }, cells);
  });
  if (cells.size() < needed * width) {
    builder.fail(id, table.where(),
                 builder.describe_cpt_row(id, cells.size() / width) + " is missing",
                 "A table has a row for each combination of the parents' states, the last parent "
                 "changing fastest.");
  }
}

Table read_json_table(Json table, VariableId id, NetworkBuilder& builder) {
  const std::size_t size = builder.claim_cells(id, builder.shape(id).cells(), table.where());
  std::vector<double> cells;
  cells.reserve(size);
  if (!holds_rules(table, "probabilities")) {
    read_listed_cpt_rows(table, id, builder, cells);
    return {std::move(cells)};
  }
  cells.resize(size);
  std::vector<double> cpt_row;
  read_rules(
      table, "probabilities", id, builder,
      [&](Json value, const std::string& what) {
        cpt_row.clear();
        read_json_cpt_row(
            value, id, builder, [&] { return what; }, cpt_row);
      },
      [&](std::size_t at) {
        std::copy(cpt_row.begin(), cpt_row.end(), &cells[at * cpt_row.size()]);
      });
  return {std::move(cells)};
}

Deterministic read_function_rules(Json rules, VariableId id, NetworkBuilder& builder) {
  std::vector<State> outcomes(
      builder.claim_cells(id, builder.shape(id).configurations(), rules.where()));
  State outcome = 0;
  read_rules(
      rules, "state", id, builder,
      [&](Json value, const std::string& /*what*/) {
        outcome = builder.require_state(id, value.label(), value.where());
      },
      [&](std::size_t at) { outcomes[at] = outcome; });
  return {std::move(outcomes)};
}

void read_json_function(Json function, VariableId id, NetworkBuilder& builder) {
  if (holds_rules(function, "state")) {
    return builder.set_distribution(id, read_function_rules(function, id, builder));
  }
  std::vector<State> outcomes;
  for (const Json value : function.items()) {
    outcomes.push_back(builder.require_state(id, value.label(), value.where()));
  }
  builder.set_function(id, std::move(outcomes), function.where());
}

Distribution read_json_distribution(Json value, VariableId id, NetworkBuilder& builder) {
  if (value.key() == "table") return read_json_table(value, id, builder);
  if (value.key() == "sparse") return read_json_sparse(value, id, builder);
  if (value.key() == "gaussian") return read_json_gaussian(value, id, builder);
  if (value.key() == "tree") return read_json_tree(value, id, builder);
  if (value.key() == "diagram") return read_json_diagram(value, id, builder);
  std::optional<Distribution> plain;
  for_each_plain_kind([&]<class Kind>(Kind kind) {
    if (value.key() != Kind::name) return;
    read_json_value(value, kind);
    plain = std::move(kind);
  });
  if (plain) return std::move(*plain);
  return read_json_noisy(value, choose("gate", value.key(), gates), id, builder);
}

/// A table given as one list of numbers, without a bracket for each CPT row.
bool is_flat_table(Json value) {
  return value.key() == "table" && value.is(JsonKind::array) && !value.items().empty() &&
         value.items().front().is(JsonKind::number);
}

}  // namespace

std::span<const std::string_view> distribution_keys() {
  static const std::vector<std::string_view> keys = [] {
    std::vector<std::string_view> all{"table", "sparse",  "deterministic",
                                      "tree",  "diagram", "gaussian"};
    for (const Choice<Gate>& gate : gates) all.push_back(gate.name);
    for_each_plain_kind([&]<class Kind>(const Kind&) { all.push_back(Kind::name); });
    return all;
  }();
  return keys;
}

std::vector<std::string_view> with_distribution_keys(std::vector<std::string_view> keys) {
  std::ranges::copy(distribution_keys(), std::back_inserter(keys));
  return keys;
}

void read_rules(Json rules, std::string_view key, VariableId id, NetworkBuilder& builder,
                const std::function<void(Json, const std::string&)>& read,
                const std::function<void(std::size_t)>& put) {
  CptRowTracker cpt_rows(builder, id);
  std::optional<Json> fallback;
  for (const Json rule : rules.items()) {
    rule.allow_keys({"given", key});
    const std::optional<Json> given = rule.find("given");
    if (!given) {
      if (fallback) builder.fail(id, rule.where(), "two of its rules have no \"given\"");
      fallback = rule.at(key);
      continue;
    }
    bool is_read = false;
    for_each_given(*given, id, builder, [&](std::size_t configuration) {
      if (!std::exchange(is_read, true))
        read(rule.at(key), builder.describe_cpt_row(id, configuration));
      cpt_rows.mark(configuration, rule.where());
      put(configuration);
    });
  }
  if (!fallback) return cpt_rows.finish(rules.where());
  read(*fallback, "the default row");
  cpt_rows.finish(rules.where(), put);
}

std::vector<VariableId> read_json_parents(Json list, const NetworkBuilder& builder) {
  std::vector<VariableId> parents;
  for (const Json parent : list.items())
    parents.push_back(builder.require_variable(parent.label(), parent.where()));
  return parents;
}

void for_each_given(Json given, VariableId id, NetworkBuilder& builder,
                    const std::function<void(std::size_t)>& visit) {
  const std::vector<std::vector<State>> allowed = allowed_states(given, id, builder);
  FamilyShape choices;
  for (const auto& states : allowed)
    choices.parent_states.push_back(static_cast<int>(states.size()));
  std::vector<State> chosen(allowed.size());
  std::vector<State> states(allowed.size());
  do {
    builder.context().poll();
    for (std::size_t at = 0; at < allowed.size(); ++at) states[at] = allowed[at][chosen[at]];
    visit(builder.shape(id).configuration_of(states));
  } while (choices.advance(chosen));
}

void read_json_cpt_row(Json cpt_row, VariableId id, NetworkBuilder& builder,
                       const std::function<std::string()>& what, std::vector<double>& cells) {
  const std::size_t start = cells.size();
  if (cpt_row.is(JsonKind::array)) {
    for (const Json cell : cpt_row.items()) cells.push_back(cell.number());
  } else if (cpt_row.is(JsonKind::object)) {
    cells.resize(start + builder.shape(id).states);
    std::vector<bool> given(builder.shape(id).states);
    for (const Json cell : cpt_row.members()) {
      const State state = builder.require_state(id, cell.key(), cell.where());
      if (given[state]) {
        builder.fail(id, cell.where(), fmt::format("{} has {} twice", what(), quote(cell.key())));
      }
      given[state] = true;
      cells[start + state] = cell.number();
    }
  } else {
    cells.resize(start + builder.shape(id).states);
    cells[start + builder.require_state(id, cpt_row.label(), cpt_row.where())] = 1;
  }
  builder.normalize(id, std::span(cells).subspan(start), cpt_row.where(), what);
}

void read_json_family(Json entry, VariableId id, NetworkBuilder& builder,
                      const std::vector<VariableId>& parents) {
  const Json value = find_distribution(entry, id, builder);
  builder.set_parents(id, read_parents(entry, value, builder, parents), entry.where());
  if (is_flat_table(value)) {
    builder.set_table(id, value.numbers(), value.where());
  } else if (value.key() == "deterministic") {
    read_json_function(value, id, builder);
  } else {
    builder.set_distribution(id, read_json_distribution(value, id, builder));
  }
  Statistics statistics;
  if (const auto object = entry.find("statistics")) read_json_value(*object, statistics);
  builder.set_statistics(id, std::move(statistics));
}

}  // namespace bayes
