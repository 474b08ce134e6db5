#pragma once

#include "base/options.hpp"
#include "parameters/parameter_options.hpp"
#include "pg/call.hpp"

namespace bayes::pg {

/// Reads the arguments `prior`, `prior_strength`, `missing`, `template` and `seed`, and the keys of
/// `options` that concern parameters. The caller fills in `variables`.
ParameterOptions read_parameter_arguments(Call& call, Options& options);

}  // namespace bayes::pg
