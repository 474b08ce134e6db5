#pragma once

#include <vector>

#include "base/context.hpp"
#include "model/network.hpp"

namespace bayes {

/// For each variable, its states in their new order; empty for one whose order stays.
using StateOrders = std::vector<std::vector<State>>;

/// Changes the order of states, and with it every distribution and count that depends on the order.
/// The joint distribution over labels stays the same. Bins and special states do not move.
void reorder_states(std::vector<Node>& nodes, const StateOrders& orders, Context& context);

}  // namespace bayes
