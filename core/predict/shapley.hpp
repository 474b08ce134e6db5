#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace bayes {

struct ShapleyEffort {
  /// Up to this many players, every coalition is valued.
  int exact_players = 10;
  int pairs = 8;
  std::uint64_t seed = 0;
};

/// Each player's mean contribution to `value` over the orders in which they may join (Shapley,
/// 1953). With more players it is the mean over `pairs` random orders and their reverses, which is
/// exact for pairwise interactions. Either way the contributions add up to the value of all less
/// that of none. Joining an infinite value changes nothing.
std::vector<double> shapley_values(int players,
                                   const std::function<double(const std::vector<bool>&)>& value,
                                   ShapleyEffort effort);

}  // namespace bayes
