#pragma once

#include "base/options.hpp"
#include "model/model.hpp"
#include "parameters/parameter_options.hpp"
#include "pg/call.hpp"

namespace bayes::pg {

/// Reads the arguments `prior`, `prior_strength`, `missing` and `seed`, and the keys of
/// `options` that concern parameters. The caller fills in `variables`.
ParameterOptions read_parameter_arguments(Call& call, Options& options);

/// Completes the options of a call that has a template. The model must outlive them.
void use_template(ParameterOptions& parameters, const Model& model);

}  // namespace bayes::pg
