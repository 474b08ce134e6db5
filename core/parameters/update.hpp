#pragma once

#include <span>

#include "base/context.hpp"
#include "data/raw_table.hpp"
#include "network/model.hpp"
#include "parameters/counted_rows.hpp"

namespace bayes {

/// Blends each variable's `null_fraction`, which stands for `past_rows`, with that of `data`.
void update_null_fractions(std::span<Variable> variables, const Dataset& data, double past_rows,
                           Context& context);

/// Multiplies the model's counts by `decay`, adds those of `table`, and estimates again with the
/// prior and the treatment of NULLs that the model records. A new category becomes a state, unless
/// its variable belongs to a family that is not a table with counts. Nodes without counts are kept.
/// With `count`, which then supplies the counts, `table` need only be the rows' `marginal_table`.
Model add_rows(const Model& model, const RawTable& table, double decay, Context& context,
               const RowCounter& count = {});

}  // namespace bayes
