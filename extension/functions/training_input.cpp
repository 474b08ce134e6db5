#include "functions/training_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "learning/entities/key_names.hpp"
#include "learning/prepare/column_notices.hpp"
#include "model/added_decision.hpp"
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
      throw Error(
          ErrorKind::invalid_argument,
          fmt::format(
              "column {} is excluded, or is the weight or group_by, so it cannot be a variable",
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

bool is_catalog_key(const ColumnInfo& info) {
  return info.objection == "primary key" || info.objection == "identity column";
}

void bind_column_options(std::vector<ColumnOptions>& by_column, ColumnChoice& choice,
                         Source& source) {
  std::vector<std::string> names;
  for (ColumnOptions& asked : by_column) {
    const auto column = source.names().find(asked.name);
    if (!asked.is_hidden()) {
      asked.name = choice.keep(asked.name);
      if (!asked.states.empty() && !asked.cuts) source.keep_text(column.value_or(0));
    } else if (column && choice.uses[*column] != ColumnUse::never) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("hidden variable {} has the name of a column", quote(asked.name)),
                  "Choose another name.");
    }
    names.push_back(asked.name);
  }
  if (const auto twice = NameIndex(names).duplicate()) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("variables has two entries for column {}", quote(names[*twice])));
  }
}

}  // namespace

OpenTraining::OpenTraining(const RowRequest& request, const EntityOptions& entities,
                           std::uint64_t seed, Context& context, bool may_be_empty)
    : source(open_rows(request, context)),
      training(start_training(*source, request.need, entities, seed, context)) {
  if (!may_be_empty) require_rows(training.table);
}

EntityOptions read_entity_arguments(const Call& call, const Source& source, Options& options) {
  const auto column_of = [&](std::string_view argument) -> std::optional<std::string> {
    if (!call.has(argument)) return std::nullopt;
    const int column = source.names().require(call.text(argument), "column");
    if (call.has("weight") && source.names().find(call.text("weight")) == column) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("{} and weight name the same column", argument));
    }
    return source.columns()[column].name;
  };
  return {.group_by = column_of("group_by"),
          .order_by = column_of("order_by"),
          .finds = options.boolean("find_entities").value_or(true)};
}

void add_entity_columns(std::vector<int>& columns, EntityOptions& entities, Source& source) {
  for (std::optional<std::string>* name : {&entities.group_by, &entities.order_by}) {
    const std::optional<int> column = *name ? source.names().find(**name) : std::nullopt;
    name->reset();
    if (!column) continue;
    *name = source.columns()[*column].name;
    source.keep_as_key(*column);
    const auto place = std::ranges::lower_bound(columns, *column);
    if (place == columns.end() || *place != *column) columns.insert(place, *column);
  }
}

std::vector<std::string> add_likely_keys(std::vector<int>& columns, const EntityOptions& entities,
                                         const std::optional<std::string>& weight, Source& source,
                                         std::span<const std::string> excluded, bool takes_all) {
  std::vector<std::string> added;
  if (!entities.finds || entities.group_by) return added;
  for (int column = 0; column < std::ssize(source.columns()); ++column) {
    const ColumnInfo& info = source.columns()[column];
    // A table's own key never repeats, and a join repeats the keys of its tables.
    const bool is_likely =
        is_catalog_key(info)
            ? source.is_computed()
            : info.objection.empty() &&
                  (judge_person_name(info.name) == PersonName::surely ||
                   ((takes_all || source.is_computed()) && names_a_key(info.name)));
    // An expression may fail or be slow, so it runs only where the caller wrote it and wants it.
    const auto names_it = [&](const std::string& name) {
      return source.names().find(name) == column;
    };
    const bool is_safe = source.origin(column) == Source::Origin::stored ||
                         (source.origin(column) == Source::Origin::query &&
                          std::ranges::none_of(excluded, names_it));
    const auto place = std::ranges::lower_bound(columns, column);
    if (!is_likely || !is_safe || (place != columns.end() && *place == column) ||
        (weight && source.names().find(*weight) == column) ||
        std::ranges::count(source.columns(), info.name, &ColumnInfo::name) > 1 ||
        !source.may_read(column)) {
      continue;
    }
    source.keep_as_key(column);
    columns.insert(place, column);
    added.push_back(info.name);
  }
  return added;
}

TrainingInput::TrainingInput(const Call& call, Options& keys, std::span<const std::string> needed,
                             Scope scope, Keys wanted)
    : source(call.text(call.position("source") >= 0 ? "source" : "before")),
      weight(call.optional_text("weight")),
      entities(read_entity_arguments(call, source, keys)) {
  ColumnChoice choice{source, std::vector(source.columns().size(), ColumnUse::by_default)};
  if (weight) choice.exclude(*weight);
  if (call.has("key")) choice.exclude(call.text("key"));
  const auto excluded = call.optional_texts("exclude").value_or(std::vector<std::string>());
  for (const std::string& name : excluded) choice.exclude(name);
  if (entities.group_by) choice.exclude(*entities.group_by);
  if (call.has("columns")) {
    scope = Scope::only_needed;
    for (const std::string& name : call.texts("columns")) {
      const int column = source.names().require(name, "column");
      if (choice.uses[column] != ColumnUse::never) options.listed.push_back(choice.keep(name));
    }
  }
  if (call.has("target")) options.target = choice.keep(call.text("target"));
  if (call.has("variables")) options.by_column = read_column_options(call.text("variables"));
  bind_column_options(options.by_column, choice, source);
  for (const std::string& name : needed) {
    const auto is_that_hidden = [&](const ColumnOptions& asked) {
      return asked.is_hidden() && fold(asked.name) == fold(name);
    };
    if (std::ranges::none_of(options.by_column, is_that_hidden))
      options.needed.push_back(choice.keep(name));
  }
  options.seed = call.optional_integer("seed").value_or(0);
  options.data = choose("data", call.optional_text("data").value_or("discrete"), data_kinds);

  for (int column = 0; column < std::ssize(choice.uses); ++column) {
    const ColumnInfo& info = source.columns()[column];
    const bool is_unnamed = choice.uses[column] == ColumnUse::by_default;
    const bool by_default = is_unnamed && scope == Scope::all_columns;
    // In a table of weighted groups, the key is the grouping column.
    const bool objectionable =
        !info.objection.empty() && !(weight && info.objection == "primary key");
    if (info.name == entities.group_by) {
      options.ignored.push_back({info.name, "group_by"});
    } else if (info.name == entities.order_by && is_unnamed &&
               !(by_default && is_moment(info.type))) {
      // Dates that are held as text show themselves only once they are read.
      if (by_default && info.type == ValueType::text) options.variable_if_moment = info.name;
      if (options.variable_if_moment != info.name)
        options.ignored.push_back({info.name, "order_by"});
    } else if (by_default && objectionable && info.name != entities.order_by) {
      options.ignored.push_back({info.name, info.objection});
    } else if (by_default || choice.uses[column] == ColumnUse::always) {
      columns.push_back(column);
      if (!is_unnamed) entities.kept.push_back(info.name);
    }
    if (entities.finds && !entities.group_by) source.keep_as_key(column);
  }
  entities.target = options.target;
  add_entity_columns(columns, entities, source);
  options.only_keys =
      add_likely_keys(columns, entities, weight, source, excluded, wanted == Keys::all);
}

RawTable TrainingInput::read(Context& context) const {
  RawTable table = source.read(columns, weight, context);
  find_entities(table, entities, context);
  return table;
}

OpenTraining TrainingInput::open(RowSource::Need need, Context& context) const {
  const bool has_hidden = std::ranges::any_of(options.by_column, &ColumnOptions::is_hidden);
  return {{source, columns, weight, need, has_hidden}, entities, options.seed, context};
}

std::vector<int> match_and_announce(Source& source, std::span<const Variable> variables,
                                    const Model& model, Context& context) {
  std::vector<int> columns = source.match(variables);
  std::vector<std::string> absent;
  for (const Variable& variable : variables) {
    if (!variable.is_hidden() && !source.names().find(variable.name) &&
        !is_added_decision(model, variable.name)) {
      absent.push_back(variable.name);
    }
  }
  if (!absent.empty()) context.notice("unobserved, for want of a column: " + list_names(absent));
  return columns;
}

}  // namespace bayes::pg
