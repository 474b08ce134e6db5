#pragma once

#include <vector>

#include "data/row_source.hpp"
#include "learning/entities/entities.hpp"
#include "model/model.hpp"
#include "parameters/row_counts.hpp"

namespace bayes {

/// The rows of one call: a table on which bins and arcs are chosen, and the source whose rows are
/// counted for the probabilities.
struct Training {
  /// All the rows, or else a sample with `sampling`. Its entities have been found.
  RawTable table;
  /// Needed only for a sample.
  RowSource* source = nullptr;
  /// What a model records of the rows.
  Settings settings{};
  /// The weight of all rows, before any entity was weighed down.
  double weight = 0;

  /// The weight of the rows that were used, given that of their counts.
  double used_weight(double counted) const {
    return table.entities.discounts.empty() ? counted : weight;
  }
};

/// Draws the sample, if one is needed, and finds its entities. The source may have no rows.
Training start_training(RowSource& source, RowSource::Need need, const EntityOptions& entities,
                        std::uint64_t seed, Context& context);

/// Estimates the distributions of a graph from all rows. `sample` is the table, coded as
/// `variables`; their bins are summarised over all rows too.
Model fit_model(std::vector<Variable> variables, const Dag& dag, const Dataset& sample,
                const Training& training, const ParameterOptions& options, Context& context);

/// The same with the variables and arcs of a model. Its bins then describe the new rows, or with
/// the prior "template" both.
Model refit_model(const Model& model, const Training& training, const ParameterOptions& options,
                  Context& context);

/// The table coded as `variables`; or no rows for a sample, which only a model that `has_key` needs
/// coded.
Dataset coded_rows(const Training& training, std::span<const Variable> variables, bool has_key,
                   Context& context);

/// Counts all rows: the source's for a sample, and else `rows`, which code the table.
RowCounts count_training_rows(const FitProblem& problem, const Training& training,
                              const Dataset& rows, Context& context);

}  // namespace bayes
