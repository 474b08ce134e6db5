#pragma once

#include <string>

#include "base/context.hpp"
#include "model/network.hpp"

namespace bayes::pg {

/// The network in a source with the columns `variable`, `state`, `given`, `probability` and, if it
/// has one, `ordinal`. Labels are taken as they are, without the cleaning that training does.
Network read_definition(const std::string& source, Context& context);

}  // namespace bayes::pg
