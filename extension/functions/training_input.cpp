#include "functions/training_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "learning/column_notices.hpp"
#include "parameters/fit.hpp"

namespace bayes::pg {
namespace {

enum class ColumnUse { by_default, never, always };

/// Collects what the arguments say of each column.
struct ColumnChoice {
  const Source& source;
  std::vector<ColumnUse> uses;

  /// Marks a column that an argument names, and returns its exact name.
  const std::string& keep(std::string_view name) {
    const int column = source.names().require(name, "column");
    if (uses[column] == ColumnUse::never) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("column {} is excluded or is the weight, so it cannot be a variable",
                              quote(name)));
    }
    uses[column] = ColumnUse::always;
    return source.columns()[column].name;
  }

  void exclude(std::string_view name) {
    const std::string& exact = source.columns()[source.names().require(name, "column")].name;
    for (std::size_t column = 0; column < uses.size(); ++column) {
      if (source.columns()[column].name == exact) uses[column] = ColumnUse::never;
    }
  }
};

void bind_rules(std::vector<ColumnRule>& rules, ColumnChoice& choice, Source& source) {
  std::vector<std::string> names;
  for (ColumnRule& rule : rules) {
    const auto column = source.names().find(rule.name);
    if (!rule.is_hidden()) {
      rule.name = choice.keep(rule.name);
      if (!rule.states.empty() && !rule.cuts) source.keep_text(column.value_or(0));
    } else if (column && choice.uses[*column] != ColumnUse::never) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("hidden variable {} has the name of a column", quote(rule.name)),
                  "Choose another name.");
    }
    names.push_back(rule.name);
  }
  if (const auto twice = NameIndex(names).duplicate()) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("variables has two entries for column {}", quote(names[*twice])));
  }
}

}  // namespace

TrainingInput::TrainingInput(const Call& call, std::span<const std::string> needed, Scope scope)
    : source(call.text("source")), weight(call.optional_text("weight")) {
  ColumnChoice choice{source, std::vector(source.columns().size(), ColumnUse::by_default)};
  if (weight) choice.exclude(*weight);
  if (call.has("exclude")) {
    for (const std::string& name : call.texts("exclude")) choice.exclude(name);
  }
  if (call.has("columns")) {
    scope = Scope::only_needed;
    for (const std::string& name : call.texts("columns")) {
      const int column = source.names().require(name, "column");
      if (choice.uses[column] != ColumnUse::never) options.listed.push_back(choice.keep(name));
    }
  }
  if (call.has("target")) options.target = choice.keep(call.text("target"));
  if (call.has("variables")) options.rules = read_column_rules(call.text("variables"));
  bind_rules(options.rules, choice, source);
  for (const std::string& name : needed) {
    const auto is_that_hidden = [&](const ColumnRule& rule) {
      return rule.is_hidden() && fold(rule.name) == fold(name);
    };
    if (std::ranges::none_of(options.rules, is_that_hidden))
      options.needed.push_back(choice.keep(name));
  }
  options.seed = call.optional_integer("seed").value_or(0);

  for (int column = 0; column < std::ssize(choice.uses); ++column) {
    const ColumnInfo& info = source.columns()[column];
    const bool by_default =
        choice.uses[column] == ColumnUse::by_default && scope == Scope::all_columns;
    // In a table of weighted groups, the key is the grouping column.
    const bool objectionable =
        !info.objection.empty() && !(weight && info.objection == "primary key");
    if (by_default && objectionable) {
      options.ignored.push_back({info.name, info.objection});
    } else if (by_default || choice.uses[column] == ColumnUse::always) {
      columns.push_back(column);
    }
  }
}

Prepared TrainingInput::read_prepared(Context& context) const {
  Prepared prepared = prepare(read(context), options, context);
  announce(prepared, context);
  return prepared;
}

std::vector<int> match_and_announce(Source& source, const Network& network, Context& context) {
  const std::vector<Variable> variables = variables_of(network);
  std::vector<int> columns = source.match(variables);
  std::vector<std::string> absent;
  for (const Variable& variable : variables) {
    if (variable.kind != VariableKind::hidden && !source.names().find(variable.name)) {
      absent.push_back(variable.name);
    }
  }
  if (!absent.empty()) context.notice("unobserved, for want of a column: " + list_names(absent));
  return columns;
}

}  // namespace bayes::pg
