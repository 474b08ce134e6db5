#include "data/kinship.hpp"

#include <algorithm>

#include "data/row_selection.hpp"

namespace bayes {

EntityRows entity_rows(const RawTable& table, Context& context) {
  const auto rows = static_cast<double>(table.rows);
  EntityRows entities{.memory = context.reserve(24 * rows, "the entities")};
  const Reservation sorting = context.reserve(2 * sizeof(KeyedRow) * rows, "the entities");
  const std::vector<std::uint64_t>& keys = table.entities.keys;
  std::vector<KeyedRow> keyed(table.rows);
  for (std::uint32_t row = 0; row < keyed.size(); ++row) {
    keyed[row] = {keys.empty() ? row : keys[row], row};
  }
  if (!keys.empty()) sort_by_hash(keyed, context);
  entities.rows.extend(keyed.size());
  entities.rows.clear();
  for (std::size_t index = 0; index < keyed.size(); ++index) {
    context.poll();
    entities.rows.push(keyed[index].second);
    if (index + 1 == keyed.size() || keyed[index + 1].first != keyed[index].first) {
      entities.rows.close();
    }
  }
  return entities;
}

void discount_weights(std::vector<double>& weights, std::span<const std::uint64_t> keys,
                      const Entities& entities) {
  weights.resize(keys.size(), 1);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const auto found = std::ranges::lower_bound(entities.discounts, std::pair(keys[row], 0.0));
    if (found != entities.discounts.end() && found->first == keys[row])
      weights[row] *= found->second;
  }
}

std::optional<EntityRows> resampling_units(const RawTable& table, Context& context) {
  if (table.entities.keys.empty() && table.entities.weights_are_counts()) return std::nullopt;
  EntityRows units = entity_rows(table, context);
  if (table.entities.keys.empty()) {
    std::ranges::copy(shuffled_rows(table, 0, context), units.rows.items().begin());
  }
  return units;
}

std::vector<Kinship> kinships_of(const RawTable& table, const Sampling& sampling,
                                 Context& context) {
  const Entities& entities = table.entities;
  if (!entities.exist()) return {};
  std::vector<Kinship> kinships(table.rows);
  for (std::size_t row = 0; row < table.rows; ++row) {
    kinships[row].own =
        entities.weights_are_counts() ? entities.observation_weight : table.weight(row);
  }
  if (entities.keys.empty()) return kinships;

  // Each drawn row stands for those like it that were not (Horvitz and Thompson, 1952).
  const auto expanded = [&](std::uint32_t row) {
    return table.weight(row) / sampling.chance(table.weight(row));
  };
  const EntityRows groups = entity_rows(table, context);
  for (int entity = 0; entity < groups.rows.size(); ++entity) {
    context.poll();
    double total = 0;
    for (const std::uint32_t row : groups.rows[entity]) total += expanded(row);
    for (const std::uint32_t row : groups.rows[entity]) {
      const double kin = total - expanded(row) + table.weight(row) - kinships[row].own;
      // Rounded, so that the order of the sum leaves no trace.
      kinships[row].kin = static_cast<float>(kin > 1e-9 * total ? kin : 0);
    }
  }
  return kinships;
}

Kinship mean_kinship(std::span<const Kinship> kinships, std::span<const double> weights) {
  if (kinships.empty()) return {};
  long double own = 0;
  long double kin = 0;
  long double total = 0;
  for (std::size_t row = 0; row < kinships.size(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    own += weight * kinships[row].own;
    kin += weight * kinships[row].kin;
    total += weight;
  }
  return {static_cast<float>(own / total), static_cast<float>(kin / total)};
}

std::vector<double> correlations_of(const RawTable& table, std::span<const Variable> variables) {
  if (table.entities.keys.empty()) return {};
  const NameIndex names = table.names();
  std::vector<double> correlations;
  for (const Variable& variable : variables) {
    const auto column = names.find(variable.name);
    correlations.push_back(column ? table.columns[*column].evidence.correlation : -1);
  }
  std::ranges::replace(correlations, -1.0, std::max(std::ranges::max(correlations), 0.0));
  return correlations;
}

void add_design_effects(Dataset& data, const RawTable& table, std::span<const Variable> variables,
                        Context& context) {
  if (!table.entities.exist() || table.rows == 0) return;
  data.memory.resize(static_cast<double>(data.memory.bytes() + sizeof(Kinship) * table.rows),
                     "the coded rows");
  data.kinships = kinships_of(table, {}, context);
  data.design = {mean_kinship(data.kinships, table.weights), correlations_of(table, variables)};
}

}  // namespace bayes
