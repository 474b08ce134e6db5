#pragma once

#include <functional>

#include "data/row_store.hpp"
#include "network/model.hpp"
#include "parameters/family_counts.hpp"
#include "parameters/parameter_options.hpp"

namespace bayes {

/// Rows up to this size are simply held in memory.
inline constexpr std::size_t few_rows_bytes = 4 << 20;

/// How many rows of that width learning can work on within the memory limit.
std::size_t rows_that_fit(std::size_t bytes_per_row, std::size_t memory_limit);

/// Adds rows to the counts. Their NULLs are filled under `network` as `options.missing` says, by
/// one draw each for the methods that would iterate.
void count_under(const Network& network, const Dataset& rows, const ParameterOptions& options,
                 std::uint64_t batch, FamilyCounts& counts, Context& context);

/// The model with its parameters estimated anew from these counts.
Model with_counts(Model model, const FamilyCounts& counts, const ParameterOptions& options,
                  Context& context);

/// `make_model`'s result on the store's rows, in memory that does not grow with them, for a
/// `make_model` that takes only the variables from each column's own values, and learns no arcs.
/// Nothing when the rows are few, or when they have NULLs or too many distinct numbers.
std::optional<Model> model_from_counts(RowStore& store,
                                       const std::function<Model(const RawTable&)>& make_model,
                                       const ParameterOptions& options, Context& context);

/// Runs `make_model` on all of the store's rows if they fit in memory. Otherwise it gets a uniform
/// sample, which a notice says, and the parameters are then counted over all rows.
Model model_from_store(RowStore& store, const std::function<Model(const RawTable&)>& make_model,
                       const ParameterOptions& options, Context& context);

}  // namespace bayes
