#pragma once

#include "learning/training.hpp"

namespace bayes {

/// Multiplies the model's counts by `decay`, adds those of the new rows, and estimates again with
/// the prior and the treatment of NULLs that the model records.
///
/// The variables first become what one fit on all the rows would make them: new categories get
/// states, types widen, and bins that the rows have outgrown are divided. That needs tables with
/// counts in all the variable's families. Nodes without counts are kept.
Model add_rows(const Model& model, const Training& training, double decay, Context& context);

}  // namespace bayes
