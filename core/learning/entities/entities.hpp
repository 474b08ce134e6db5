#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.hpp"
#include "data/row_source.hpp"

// Which rows are one piece of evidence is decided here, once, and written into the table. Column
// roles, bins, searches, smoothing, folds and resamples all read it from there.
//
// An entity is a set of rows that are not independent, such as one customer's after a join.
// observation_weight.hpp first decides whether weights count observations. Unless the user has
// named a key, entity_search.hpp looks for one, with key_names.hpp for what names say,
// shared_columns.hpp for columns that tell entities apart only together, and repeats.hpp for
// whether repeats exceed chance. All of that works on the blocks of row_groups.hpp. Ordered rows
// without entities are grouped into periods by time_order.hpp. Then heavy_entities.hpp weighs down
// the largest entities, and column_evidence.hpp measures each column's intraclass correlation.

namespace bayes {

/// All names are those of the table's columns, exactly.
struct EntityOptions {
  std::optional<std::string> group_by{};
  std::optional<std::string> order_by{};
  /// Whether to look for entities that were not named, and for weights that are no counts.
  bool finds = true;
  /// As in `EntitySearch`.
  bool is_thorough = true;
  /// Set where it is known already.
  std::optional<bool> weights_are_counts{};
  std::optional<std::string> target{};
  /// Columns that the user wants as variables.
  std::vector<std::string> kept{};
  bool announce = true;
};

/// Decides the table's entities, and each column's `evidence`. A sample is then weighed as
/// evidence. Returns what a model records of them.
Settings find_entities(RawTable& table, const EntityOptions& options, Context& context);

/// How to treat more rows for a model with these settings; the key may have no column among them.
EntityOptions entity_options_from(const Settings& settings);

}  // namespace bayes
