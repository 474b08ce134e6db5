#include "learning/entities/entities.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "data/kinship.hpp"
#include "data/row_sample.hpp"
#include "data/row_selection.hpp"
#include "learning/entities/column_evidence.hpp"
#include "learning/entities/entity_search.hpp"
#include "learning/entities/heavy_entities.hpp"
#include "learning/entities/key_names.hpp"
#include "learning/entities/observation_weight.hpp"
#include "learning/entities/time_order.hpp"

namespace bayes {

namespace {

/// The code of a key's value that stands for many unknown entities, or `unobserved`.
State placeholder_code(const RawColumn& key, const RawTable& table) {
  // A placeholder is the commonest value, with about this many times the rows of a usual one.
  constexpr double times_the_mean = 10;
  if (key.dense) return unobserved;
  const std::vector<double> rows = code_weights(key.codes, {});
  const auto commonest = std::max_element(rows.begin(), rows.end() - 1);
  const bool stands_out = rows.size() > 1 && *commonest * std::ssize(rows) >
                                                 times_the_mean * static_cast<double>(table.rows);
  const auto code = static_cast<State>(commonest - rows.begin());
  return stands_out && is_placeholder_key(key.label_at(code)) ? code : unobserved;
}

/// Equal for the rows of one entity.
std::vector<std::uint64_t> keys_of(const RawTable& table, const Grouping& grouping,
                                   Context& context) {
  const Reservation memory =
      context.reserve(48.0 * static_cast<double>(table.rows), "the entities");
  std::vector<std::uint64_t> keys = hash_columns(table, grouping.columns, 0, context);
  const RawColumn& first = table.columns[grouping.columns.front()];
  const State placeholder = grouping.is_by_key ? placeholder_code(first, table) : unobserved;
  const auto lacks_key = [&](std::uint32_t row) {
    const bool is_placeholder = !first.dense && first.codes.at(row) == placeholder;
    return grouping.is_by_key && (is_null_at(first, row) || is_placeholder);
  };
  std::vector<KeyedRow> divided;
  for (std::uint32_t row = 0; row < table.rows; ++row) {
    if (grouping.most_rows > 0 || lacks_key(row)) divided.emplace_back(0, row);
  }
  if (divided.empty()) return keys;

  // A row without a key is an entity of its own, and too many equal rows are dealt into several, in
  // an order of their content.
  const std::vector<std::uint64_t> contents = hash_contents(table, 0, context);
  // The high bits of the key sort first, and 24 bits of the content break ties.
  for (auto& [order, row] : divided) order = (keys[row] & ~0xFFFFFFULL) | (contents[row] >> 40);
  sort_by_hash(divided, context);
  std::uint64_t previous = 0;
  std::uint64_t occurrence = 0;
  for (const auto& [order, row] : divided) {
    occurrence = keys[row] == previous ? occurrence + 1 : 0;
    previous = keys[row];
    keys[row] = lot_of(previous, lacks_key(row) ? occurrence : occurrence / grouping.most_rows);
  }
  return keys;
}

std::string describe(const RawTable& table, const Grouping& grouping, std::size_t all_columns) {
  std::vector<std::string> names;
  for (const int position : grouping.columns) names.push_back(table.columns[position].info.name);
  std::ranges::sort(names);
  if (grouping.is_by_key) return "rows with the same " + quote(names.front());
  return names.size() == all_columns ? "rows that repeat"
                                     : "rows that repeat in " + list_names(names);
}

EntitySearch search_for(const RawTable& table, const EntityOptions& options) {
  EntitySearch search{.is_thorough = options.is_thorough};
  for (int position = 0; position < std::ssize(table.columns); ++position) {
    const std::string& name = table.columns[position].info.name;
    if (has_rows(table.columns[position])) search.columns.push_back(position);
    if (name == options.target) search.target = position;
    if (name == options.order_by || std::ranges::count(options.kept, name) > 0) {
      search.kept.push_back(position);
    }
  }
  return search;
}

Grouping named_grouping(const RawTable& table, const std::string& name) {
  const int position = table.require(name);
  if (!has_rows(table.columns[position])) {
    throw Error(ErrorKind::unusable_data,
                fmt::format("column {} cannot name entities: it holds {}", quote(name),
                            table.columns[position].unreadable),
                "Group by a hash of it, such as md5(column), in the source.");
  }
  return {{position}, true};
}

/// The entities that the search is sure enough of. Adds to `findings` what only the user can
/// decide.
std::optional<Grouping> find_grouping(const RawTable& table, const EntitySearch& search,
                                      const EntityOptions& options,
                                      std::vector<std::string>& findings, Context& context) {
  std::optional<Grouping> grouping = search_entities(table, search, context);
  if (grouping && !grouping->is_doubtful) return grouping;
  if (grouping) {
    findings.push_back(
        fmt::format("some {} do so very often, and are taken for popular values; if they are a few "
                    "entities, pass their key as group_by",
                    describe(table, *grouping, search.columns.size())));
  } else if (options.announce && options.is_thorough) {
    if (const auto key = doubtful_key(table, search, context)) {
      findings.push_back(
          fmt::format("{} all but fixes the target, and is taken for a category whose values will "
                      "come again; if it tells entities apart, pass it as group_by",
                      quote(table.columns[*key].info.name)));
    }
  }
  return std::nullopt;
}

}  // namespace

Settings find_entities(RawTable& table, const EntityOptions& options, Context& context) {
  Settings settings;
  if (!options.finds) settings["find_entities"] = false;
  if (options.order_by) settings["order_by"] = *options.order_by;
  if (table.rows == 0) return settings;
  const EntitySearch search = search_for(table, options);
  Entities& entities = table.entities;
  std::vector<std::string> findings;

  if (!table.weights.empty() && !search.columns.empty()) {
    if (options.weights_are_counts) {
      entities.observation_weight = *options.weights_are_counts ? 1 : whole_rows;
    } else if (options.finds) {
      entities.observation_weight = observation_weight(table, search.columns, context);
    }
    if (!entities.weights_are_counts()) {
      settings["weights_are_counts"] = false;
      findings.emplace_back("each row is one piece of evidence, whatever its weight");
    } else if (entities.observation_weight != 1) {
      findings.push_back(fmt::format("every row occurs {} times", entities.observation_weight));
    } else if (options.announce && 2 * table.source_weight() < static_cast<double>(table.rows)) {
      context.warning(
          fmt::format("the weights count as rows, and sum to only {:.3g}", table.source_weight()),
          "If they are shares, multiply them by the number of observations behind them.");
    }
  }

  std::optional<Grouping> grouping;
  if (options.group_by) {
    grouping = named_grouping(table, *options.group_by);
  } else if (options.finds && !search.columns.empty()) {
    grouping = find_grouping(table, search, options, findings, context);
  }
  if (grouping) {
    entities.keys = keys_of(table, *grouping, context);
    entities.key_columns = grouping->columns;
  } else if (options.order_by) {
    entities.keys = time_blocks(table, *options.order_by, context);
    entities.are_periods = true;
  }
  table.memory = context.reserve(
      static_cast<double>(table.memory.bytes() + 2 * sizeof(std::uint64_t) * entities.keys.size()),
      "the entities");
  const double cap = grouping && options.target ? cap_heavy_entities(table, context) : 0;
  const std::size_t count =
      entities.exist() ? measure_evidence(table, grouping && grouping->is_certain, context) : 0;
  if (grouping) {
    settings["entities"] = static_cast<double>(count);
    RawColumn& first = table.columns[grouping->columns.front()];
    if (grouping->is_by_key) {
      first.evidence.names_entities = true;
      settings["group_by"] = first.info.name;
    }
    if (!options.group_by) {
      findings.push_back(
          fmt::format("{} are one entity, and count as evidence together ({} in {} rows)",
                      describe(table, *grouping, search.columns.size()), count, table.rows));
      if (!grouping->is_certain)
        findings.emplace_back(
            "if they are only popular values, set the option find_entities to false");
    }
  }
  if (cap > 0) {
    settings["entity_cap"] = cap;
    findings.push_back(
        fmt::format("a few entities hold most of the rows, so none counts for more than {} in the "
                    "probabilities",
                    cap));
  }
  if (options.announce && !findings.empty()) {
    context.notice(fmt::format("{}", fmt::join(findings, "; ")));
  }
  if (table.sampling) weigh_as_evidence(table, *table.sampling);
  if (cap > 0) discount_weights(table.weights, entities.keys, entities);
  return settings;
}

EntityOptions entity_options_from(const Settings& settings) {
  Options recorded(settings);
  return {.group_by = recorded.text("group_by"),
          .finds = recorded.boolean("find_entities").value_or(true),
          .weights_are_counts = recorded.boolean("weights_are_counts")};
}

}  // namespace bayes
