#pragma once

#include <cstdint>

#include "base/context.hpp"
#include "data/dataset.hpp"
#include "model/network.hpp"

namespace bayes {

// Every row must be possible under the network.

/// Each row's NULLs replaced by their likeliest combination.
Dataset fill_with_likeliest(const Network& network, const Dataset& data, Context& context);

/// Each incomplete row replaced by draws from its posterior, `completions` for each unit of its
/// weight, which they share. A draw's random stream depends on its position, not on its thread.
Dataset fill_with_draws(const Network& network, const Dataset& data, double completions,
                        std::uint64_t seed, Context& context);

}  // namespace bayes
