#pragma once

#include "model/model.hpp"
#include "parameters/parameter_options.hpp"
#include "temporal/timeline.hpp"

// New parameters for a dynamic model that exists. Its arcs stay as they are.

namespace bayes {

/// From these rows alone, with the model as the template and as the start of EM.
Model refit_dynamic(const Model& model, const SeriesRows& rows, const ParameterOptions& options,
                    Context& context);

/// Multiplies the model's counts by `decay`, and adds those of the rows from the time `since` on.
/// The earlier rows are only their past.
Model add_series_rows(const Model& model, const SeriesRows& rows, std::optional<double> since,
                      double decay, Context& context);

}  // namespace bayes
