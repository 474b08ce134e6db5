#include "graph/branching.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "graph/dag.hpp"

namespace bayes {
namespace {

constexpr double unusable = -std::numeric_limits<double>::infinity();

/// Follows best incoming arcs backwards from each node, contracting the cycles that this closes
/// into groups. Node `size` is a root above all roots.
class BranchingSearch {
 public:
  BranchingSearch(int size, const std::function<double(VariableId, VariableId)>& weight,
                  Context& context)
      : size_(size),
        context_(context),
        memory_(context.reserve(12.0 * size * size, "the weights of all arcs")),
        groups_(size + 1),
        group_of_(size + 1) {
    std::iota(group_of_.begin(), group_of_.end(), 0);
    groups_[size].rooted = true;
    for (VariableId child = 0; child < size; ++child) {
      context.poll();
      std::vector<double>& gains = groups_[child].gains;
      gains.reserve(size + 1);
      for (VariableId parent = 0; parent < size; ++parent) {
        gains.push_back(parent == child ? unusable : weight(parent, child));
      }
      gains.push_back(weight(no_parent, child));
    }
  }

  std::vector<VariableId> run() {
    for (VariableId node = 0; node < size_; ++node) connect(node);
    // Outer groups first: the arc that enters a group replaces the one inside with the same head.
    std::vector<VariableId> parents(size_);
    std::vector<bool> entered(groups_.size());
    entered[size_] = true;
    for (auto id = static_cast<int>(groups_.size()); id-- > 0;) {
      if (entered[id]) continue;
      const Arc arc = groups_[id].chosen;
      parents[arc.child] = arc.parent == size_ ? no_parent : arc.parent;
      for (int inner = arc.child; inner != id; inner = groups_[inner].outer) entered[inner] = true;
    }
    return parents;
  }

 private:
  struct Group {
    /// Per node outside: the best arc from it into the group, as a gain and a head. A group of one
    /// node lists no heads.
    std::vector<double> gains;
    std::vector<VariableId> heads;
    Arc chosen{};
    int outer = -1;
    bool on_path = false;
    bool rooted = false;
  };

  VariableId head(int id, VariableId tail) const {
    return groups_[id].heads.empty() ? id : groups_[id].heads[tail];
  }

  void connect(VariableId node) {
    std::vector<int> path;
    for (int id = group_of_[node]; !groups_[id].rooted;) {
      context_.poll();
      if (groups_[id].on_path) id = contract(path, id);
      Group& group = groups_[id];
      const auto tail =
          static_cast<VariableId>(std::ranges::max_element(group.gains) - group.gains.begin());
      group.chosen = {tail, head(id, tail)};
      group.on_path = true;
      path.push_back(id);
      id = group_of_[tail];
    }
    for (const int id : path) groups_[id].rooted = true;
  }

  /// Replaces the end of the path, from `first` on, by a new group.
  int contract(std::vector<int>& path, int first) {
    const auto id = static_cast<int>(groups_.size());
    Group merged{.gains = std::vector(size_ + 1, unusable), .heads = std::vector(size_ + 1, 0)};
    for (int member = -1; member != first; path.pop_back()) {
      context_.poll();
      member = path.back();
      Group& inner = groups_[member];
      const double given_up = inner.gains[inner.chosen.parent];
      for (VariableId tail = 0; tail <= size_; ++tail) {
        if (inner.gains[tail] - given_up <= merged.gains[tail]) continue;
        merged.gains[tail] = inner.gains[tail] - given_up;
        merged.heads[tail] = head(member, tail);
      }
      inner = {.chosen = inner.chosen, .outer = id};
    }
    for (VariableId node = 0; node < size_; ++node) {
      if (groups_[group_of_[node]].outer != id) continue;
      group_of_[node] = id;
      merged.gains[node] = unusable;
    }
    groups_.push_back(std::move(merged));
    return id;
  }

  int size_;
  Context& context_;
  Reservation memory_;
  std::vector<Group> groups_;
  /// Each node's outermost group.
  std::vector<int> group_of_;
};

}  // namespace

std::vector<VariableId> maximum_branching(
    int size, const std::function<double(VariableId, VariableId)>& weight, Context& context) {
  return BranchingSearch(size, weight, context).run();
}

}  // namespace bayes
