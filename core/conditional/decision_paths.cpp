#include "conditional/decision_paths.hpp"

#include <map>
#include <utility>

#include <boost/dynamic_bitset.hpp>

namespace bayes {
namespace {

constexpr std::string_view unfolding_purpose = "unfolding a decision graph";

/// A split or a `~leaf`, and the states already seen of the parents that are tested below it.
using Visit = std::pair<int, std::map<int, State>>;

/// Per split, the parents that it or a split below it tests.
std::vector<boost::dynamic_bitset<>> tested_below(const DecisionGraph& graph, std::size_t parents,
                                                  Context& context) {
  std::vector tested(graph.splits.size(), boost::dynamic_bitset<>(parents));
  for (std::size_t index = graph.splits.size(); index-- > 0;) {
    context.poll();
    tested[index].set(graph.splits[index].parent);
    for (const int branch : graph.splits[index].branches) {
      if (branch >= 0) tested[index] |= tested[branch];
    }
  }
  return tested;
}

/// Takes a branch, and passes the splits whose outcome is then known.
Visit take_branch(const DecisionGraph& graph, std::span<const boost::dynamic_bitset<>> tested,
                  Visit visit, State state) {
  auto& [next, seen] = visit;
  seen[graph.splits[next].parent] = state;
  while (next >= 0 && seen.contains(graph.splits[next].parent)) {
    next = graph.splits[next].branches[seen[graph.splits[next].parent]];
  }
  std::erase_if(seen, [&](const auto& entry) {
    return visit.first < 0 || !tested[visit.first][entry.first];
  });
  return visit;
}

}  // namespace

std::vector<DecisionGraph::Split> splits_without_repeated_tests(const DecisionGraph& graph,
                                                                std::size_t parents,
                                                                Reservation& memory,
                                                                Context& context) {
  if (graph.splits.empty()) return {};
  constexpr double bytes_per_entry = 64;
  Reservation work =
      context.reserve(graph.splits.size() * (parents / 8.0 + bytes_per_entry), unfolding_purpose);
  const auto tested = tested_below(graph, parents, context);

  // Branches lead to later splits, so the loop meets every visit that it inserts, in a valid order.
  std::map<Visit, int> numbers{{Visit{}, 0}};
  std::vector<DecisionGraph::Split> unfolded;
  for (auto& [visit, number] : numbers) {
    const DecisionGraph::Split& split = graph.splits[visit.first];
    const double branches = split.branches.size();
    memory.resize(memory.bytes() + bytes_per_entry + branches * sizeof(int), unfolding_purpose);
    number = static_cast<int>(unfolded.size());
    unfolded.push_back(split);
    for (State state = 0; state < branches; ++state) {
      context.poll();
      const Visit next = take_branch(graph, tested, visit, state);
      if (next.first >= 0 && numbers.try_emplace(next).second) {
        work.resize(work.bytes() + bytes_per_entry * (next.second.size() + 2), unfolding_purpose);
      }
    }
  }
  for (const auto& [visit, number] : numbers) {
    std::vector<int>& branches = unfolded[number].branches;
    for (State state = 0; state < std::ssize(branches); ++state) {
      context.poll();
      const Visit next = take_branch(graph, tested, visit, state);
      branches[state] = next.first < 0 ? next.first : numbers.at(next);
    }
  }
  return unfolded;
}

}  // namespace bayes
