#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learning/prepare/prepare.hpp"
#include "learning/training.hpp"
#include "pg/call.hpp"
#include "pg/sources/open_rows.hpp"

namespace bayes::pg {

/// A source's rows, ready for training.
struct OpenTraining {
  /// Throws `unusable_data` for a source without rows, unless that `may_be_empty`.
  OpenTraining(const RowRequest& request, const EntityOptions& entities, std::uint64_t seed,
               Context& context, bool may_be_empty = false);

  std::unique_ptr<RowSource> source;
  Training training;
};

/// The arguments `group_by` and `order_by`, and the option `find_entities`.
EntityOptions read_entity_arguments(const Call& call, const Source& source, Options& options);

/// Adds to `columns`, which ascend, those that the options name and the source has.
void add_entity_columns(std::vector<int>& columns, EntityOptions& entities, Source& source);

/// Adds to `columns`, which ascend, the others that look like keys, since rows may share an entity
/// that the chosen columns alone do not show. Returns their names.
std::vector<std::string> add_likely_keys(std::vector<int>& columns, const EntityOptions& entities,
                                         const std::optional<std::string>& weight, Source& source,
                                         std::span<const std::string> excluded = {},
                                         bool takes_all = false);

/// The arguments `source` or `before`, `target`, `columns`, `exclude`, `variables`, `weight`,
/// `seed`, `group_by` and `order_by`, checked against the source's columns before any row is read.
struct TrainingInput {
  enum class Scope { all_columns, only_needed };
  /// Which further columns are read to find entities: `all` adds each that is named like a key.
  enum class Keys { likely, all };

  /// `needed` names columns, or hidden variables, that arcs or the like refer to.
  TrainingInput(const Call& call, Options& keys, std::span<const std::string> needed = {},
                Scope scope = Scope::all_columns, Keys wanted = Keys::likely);

  /// Runs the source, holds all its rows, and finds their entities. Pass the result, with
  /// `options`, to `prepare`.
  RawTable read(Context& context) const;
  /// The same for rows that need not fit in memory, or lie here.
  OpenTraining open(RowSource::Need need, Context& context) const;

  Source source;
  /// The positions of the columns to read, ascending.
  std::vector<int> columns;
  std::optional<std::string> weight;
  PrepareOptions options;
  EntityOptions entities;
};

/// `Source::match` for a model's variables, with a notice that names those without a column.
std::vector<int> match_and_announce(Source& source, std::span<const Variable> variables,
                                    const Model& model, Context& context);

}  // namespace bayes::pg
