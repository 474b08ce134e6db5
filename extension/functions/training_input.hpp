#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learning/prepare.hpp"
#include "pg/call.hpp"
#include "pg/sources/source.hpp"

namespace bayes::pg {

/// The arguments `source`, `target`, `columns`, `exclude`, `variables`, `weight` and `seed`,
/// checked against the source's columns before any row is read.
struct TrainingInput {
  enum class Scope { all_columns, only_needed };

  /// `needed` names columns, or hidden variables, that arcs or the like refer to.
  explicit TrainingInput(const Call& call, std::span<const std::string> needed = {},
                         Scope scope = Scope::all_columns);

  /// Runs the source. Pass the result, with `options`, to `prepare`.
  RawTable read(Context& context) const { return source.read(columns, weight, context); }
  /// `read`, but with the rows past `resident_bytes` left in a temporary file.
  RowStore collect(std::size_t resident_bytes, Context& context) const {
    return source.collect(columns, weight, resident_bytes, context);
  }
  /// `read`, `prepare` and `announce`.
  Prepared read_prepared(Context& context) const;

  Source source;
  /// The positions of the columns to read, ascending.
  std::vector<int> columns;
  std::optional<std::string> weight;
  PrepareOptions options;
};

/// `Source::match` for a model's variables, with a notice that names those without a column.
std::vector<int> match_and_announce(Source& source, const Network& network, Context& context);

}  // namespace bayes::pg
