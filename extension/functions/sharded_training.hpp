#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "network/model.hpp"
#include "parameters/parameter_options.hpp"
#include "pg/sources/shards.hpp"

namespace bayes::pg {

// Training on a source whose rows lie on other servers. Both functions give nothing for a source
// that must be read row by row.

/// The columns of a source that a call reads.
struct SourceColumns {
  const Source& source;
  std::span<const int> columns;
  std::optional<std::string> weight;
};

/// How a call makes its model.
struct Training {
  std::function<Model(const RawTable&)> make_model;
  const ParameterOptions& parameters;
  /// Whether `make_model` looks at several columns together, as a search for arcs does.
  bool relates_columns = false;
  bool has_hidden_variables = false;
  /// The model's variables, when they are known beforehand.
  std::span<const Variable> variables{};
};

/// Runs `make_model` on the shards' counts of each value, or else on a sample, and then estimates
/// the parameters from their counts over all rows.
std::optional<Model> model_from_shards(const SourceColumns& input, const Training& training,
                                       Context& context);

std::optional<Model> add_rows_from_shards(const Model& model, Shards& shards, double decay,
                                          Context& context);

}  // namespace bayes::pg
