#include "predict/shapley.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/random.hpp"

namespace bayes {
namespace {

using Game = std::function<double(const std::vector<bool>&)>;

double change(double before, double after) {
  return before == after ? 0 : after - before;
}

std::vector<double> over_all_coalitions(int players, const Game& value) {
  std::vector<double> values(std::size_t{1} << players);
  std::vector<bool> members(players);
  for (std::size_t coalition = 0; coalition < values.size(); ++coalition) {
    for (int player = 0; player < players; ++player)
      members[player] = (coalition >> player & 1) != 0;
    values[coalition] = value(members);
  }
  // The share of the orders in which a player finds just a given coalition of that size before it.
  std::vector<double> shares{1.0 / players};
  for (int size = 1; size < players; ++size)
    shares.push_back(shares.back() * size / (players - size));
  std::vector<double> contributions(players);
  for (std::size_t coalition = 0; coalition + 1 < values.size(); ++coalition) {
    for (int player = 0; player < players; ++player) {
      contributions[player] +=
          shares[std::popcount(coalition)] *
          change(values[coalition], values[coalition | std::size_t{1} << player]);
    }
  }
  return contributions;
}

}  // namespace

std::vector<double> shapley_values(int players, const Game& value, ShapleyEffort effort) {
  Random random(effort.seed);
  const int pairs = effort.pairs;
  if (players == 0) return {};
  if (players <= effort.exact_players) return over_all_coalitions(players, value);
  const double of_none = value(std::vector<bool>(players, false));
  std::vector<double> contributions(players);
  std::vector<int> order(players);
  std::iota(order.begin(), order.end(), 0);
  for (int walk = 0; walk < 2 * pairs; ++walk) {
    walk % 2 == 0 ? random.shuffle(order) : std::reverse(order.begin(), order.end());
    std::vector<bool> members(players);
    double before = of_none;
    for (const int player : order) {
      members[player] = true;
      const double after = value(members);
      contributions[player] += change(std::exchange(before, after), after) / (2 * pairs);
    }
  }
  return contributions;
}

}  // namespace bayes
