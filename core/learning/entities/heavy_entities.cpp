#include "learning/entities/heavy_entities.hpp"

#include <algorithm>
#include <cmath>

#include "data/kinship.hpp"

namespace bayes {

namespace {

constexpr double least_efficiency = 0.25;
constexpr double capped_efficiency = 0.5;
/// The search for the cap lowers it by this factor at a time.
constexpr double cap_step = 0.8;

/// The share of their number that entities of these sizes are worth.
double efficiency_of(std::span<const double> sizes, double cap) {
  double sum = 0;
  double squares = 0;
  for (const double size : sizes) {
    sum += std::min(size, cap);
    squares += std::pow(std::min(size, cap), 2);
  }
  return sum * sum / squares / static_cast<double>(sizes.size());
}

}  // namespace

double cap_heavy_entities(RawTable& table, Context& context) {
  const EntityRows entities = entity_rows(table, context);
  const Reservation memory = context.reserve(8.0 * entities.rows.size(), "the entities");
  const Sampling sampling = table.sampling.value_or(Sampling());
  std::vector<double> sizes(entities.rows.size());
  for (int entity = 0; entity < entities.rows.size(); ++entity) {
    context.poll();
    for (const std::uint32_t row : entities.rows[entity]) {
      const double weight = table.weight(row);
      sizes[entity] += (table.entities.weights_are_counts() ? weight : 1) / sampling.chance(weight);
    }
  }
  if (efficiency_of(sizes, HUGE_VAL) >= least_efficiency) return 0;
  double cap = std::ranges::max(sizes);
  while (cap > 1 && efficiency_of(sizes, cap) < capped_efficiency) {
    context.poll();
    cap = std::floor(cap * cap_step);
  }
  cap = std::max(cap, 1.0);
  for (int entity = 0; entity < entities.rows.size(); ++entity) {
    if (sizes[entity] <= cap) continue;
    table.entities.discounts.emplace_back(table.entities.keys[entities.rows[entity].front()],
                                          cap / sizes[entity]);
  }
  return cap;
}

}  // namespace bayes
