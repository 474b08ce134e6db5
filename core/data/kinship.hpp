#pragma once

#include <span>
#include <vector>

#include "base/lists.hpp"
#include "data/raw_table.hpp"

// From a table's entities to its design effects.

namespace bayes {

/// The rows of each entity, in an order of entities that depends only on their keys.
struct EntityRows {
  Lists<std::uint32_t> rows;
  Reservation memory;
};

/// Without keys, each row is an entity.
EntityRows entity_rows(const RawTable& table, Context& context);

/// Multiplies the weights of rows with these keys by their entities' `discounts`.
void discount_weights(std::vector<double>& weights, std::span<const std::uint64_t> keys,
                      const Entities& entities);

/// The groups of rows that folds and resamples keep whole, in an order that depends only on the
/// rows' content. Nothing when there are no keys and weights are counts, since each observation is
/// then a unit of its own.
std::optional<EntityRows> resampling_units(const RawTable& table, Context& context);

/// One per row, or none when the table has no entities. The caller reserves them. With `sampling`,
/// the kin are estimated for the whole source, from rows that still have their own weights.
std::vector<Kinship> kinships_of(const RawTable& table, const Sampling& sampling, Context& context);

/// `weights` has one per row, or none.
Kinship mean_kinship(std::span<const Kinship> kinships, std::span<const double> weights);

/// Each variable's intraclass correlation; that of a hidden one is the highest of the others.
std::vector<double> correlations_of(const RawTable& table, std::span<const Variable> variables);

/// Gives coded rows the design effects and kinships of the table that they come from.
void add_design_effects(Dataset& data, const RawTable& table, std::span<const Variable> variables,
                        Context& context);

}  // namespace bayes
