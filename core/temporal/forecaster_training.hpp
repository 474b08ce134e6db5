#pragma once

#include "model/model.hpp"
#include "temporal/steps.hpp"

namespace bayes {

/// Gives a dynamic model the regressions of forecasters.hpp: for its target, or without one for
/// each binned number. The latest quarter of the rows is held out to choose their size, to measure
/// their errors, and to drop them where the network forecasts better.
void add_forecasters(Model& model, const SeriesRows& rows, std::uint64_t seed, Context& context);

/// For a model whose network has just taken in `new_rows` of these rows. Forecasters keep no
/// counts, so they are learned anew once they have fallen behind, if the rows are enough for that.
/// If not, a notice tells when they are far behind.
void update_forecasters(Model& model, const Series& all, double new_rows, double decay,
                        Context& context);

}  // namespace bayes
