#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>

#include "discretize/supervised.hpp"

namespace bayes {
namespace {

/// The classes between two edges.
struct ClassMix {
  double weight = 0;
  /// The weight times the entropy, in nats.
  double information = 0;
  int classes = 0;

  double entropy() const { return information / weight; }
};

ClassMix mix_between(const ClassBlocks& blocks, int first, int last) {
  ClassMix mix;
  for (State state = 0; state < blocks.classes(); ++state) {
    const double weight = blocks.weight(first, last, state);
    if (weight <= 0) continue;
    mix.weight += weight;
    mix.information -= weight * std::log(weight);
    ++mix.classes;
  }
  if (mix.classes > 0) mix.information += mix.weight * std::log(mix.weight);
  return mix;
}

struct EntropySplit {
  double gain;
  int first;
  int edge;
  int last;

  bool operator<(const EntropySplit& other) const {
    return std::pair(gain, edge) < std::pair(other.gain, other.edge);
  }
};

/// The nats that it takes to describe a split.
double description_cost(const ClassMix& whole, const ClassMix& left, const ClassMix& right) {
  // ln(3^k - 2), without forming 3^k.
  const double class_sets =
      whole.classes * std::log(3.0) + std::log1p(-2 * std::pow(3.0, -whole.classes));
  return std::log(std::max(whole.weight - 1, 1.0)) + class_sets - whole.classes * whole.entropy() +
         left.classes * left.entropy() + right.classes * right.entropy();
}

std::optional<EntropySplit> worthwhile_split(const ClassBlocks& blocks, int first, int last,
                                             Context& context) {
  const ClassMix whole = mix_between(blocks, first, last);
  EntropySplit best{0, first, first, last};
  double cost = 0;
  for (int edge = first + 1; edge < last; ++edge) {
    context.poll();
    const ClassMix left = mix_between(blocks, first, edge);
    const ClassMix right = mix_between(blocks, edge, last);
    const double gain = whole.information - left.information - right.information;
    if (gain <= best.gain || left.classes == 0 || right.classes == 0) continue;
    best = {gain, first, edge, last};
    cost = description_cost(whole, left, right);
  }
  return best.edge > first && best.gain > cost ? std::optional(best) : std::nullopt;
}

}  // namespace

std::vector<int> mdl_edges(const ClassBlocks& blocks, int bins, Context& context) {
  std::priority_queue<EntropySplit> splits;
  const auto consider = [&](int first, int last) {
    if (const auto split = worthwhile_split(blocks, first, last, context)) splits.push(*split);
  };
  consider(0, blocks.size());
  std::vector<int> edges;
  while (!splits.empty() && std::ssize(edges) + 1 < bins) {
    const EntropySplit split = splits.top();
    splits.pop();
    edges.push_back(split.edge);
    consider(split.first, split.edge);
    consider(split.edge, split.last);
  }
  std::ranges::sort(edges);
  return edges;
}

}  // namespace bayes
