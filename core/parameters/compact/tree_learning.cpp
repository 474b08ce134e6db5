#include "parameters/compact/tree_learning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>

namespace bayes {
namespace {

using Counts = std::vector<double>;

/// Gains below this are rounding.
constexpr double least_gain = 1e-7;

/// The log-likelihood of counts under their own frequencies.
double fit_of(std::span<const double> counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  double fit = 0;
  for (const double count : counts) {
    if (count > 0) fit += count * std::log(count / total);
  }
  return fit;
}

double bic_per_leaf(const FamilyCombinations& rows, int states) {
  double total = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) total += rows.weight(row);
  return (states - 1) * std::log(std::max(total, 2.0)) / 2;
}

/// Grows a tree breadth first, so that a vertex comes before its children.
class TreeGrower {
 public:
  TreeGrower(const FamilyCombinations& rows, const FamilyShape& shape, double leaf_cost,
             Context& context)
      : rows_(rows),
        shape_(shape),
        leaf_cost_(leaf_cost),
        context_(context),
        memory_(context.memory()),
        table_memory_(context.memory()) {}

  DecisionGraph grow() {
    add_vertices(1);
    vertices_[0].rows.resize(rows_.size());
    std::iota(vertices_[0].rows.begin(), vertices_[0].rows.end(), 0);
    for (std::size_t index = 0; index < vertices_.size(); ++index) split(index);
    prune();
    return graph();
  }

 private:
  struct Vertex {
    std::vector<std::size_t> rows;
    Counts counts;
    double score = 0;
    /// The parent that it splits on, or -1; its children are consecutive.
    int parent = -1;
    std::size_t first_child = 0;
  };

  void add_vertices(std::size_t count) {
    const std::size_t size = vertices_.size() + count;
    memory_.resize(
        static_cast<double>(size * 2 * (sizeof(Vertex) + shape_.states * sizeof(double)) +
                            rows_.size() * 3 * sizeof(std::size_t)),
        "a decision tree");
    vertices_.resize(size, Vertex{.counts = Counts(shape_.states)});
  }

  /// The score of splitting on `parent`; nothing when all rows would go one way.
  std::optional<double> split_score(const Vertex& vertex, int parent) {
    context_.poll();
    const std::size_t states = shape_.states;
    const double bytes = 1.0 * sizeof(double) * shape_.parent_states[parent] * shape_.states;
    if (bytes > table_memory_.bytes()) table_memory_.resize(bytes, "a decision tree");
    table_.assign(shape_.parent_states[parent] * states, 0);
    const State first = rows_.parents(vertex.rows[0])[parent];
    bool divides = false;
    for (const std::size_t row : vertex.rows) {
      const State state = rows_.parents(row)[parent];
      divides = divides || state != first;
      table_[state * states + rows_.child(row)] += rows_.weight(row);
    }
    if (!divides) return std::nullopt;
    double score = 0;
    for (std::size_t leaf = 0; leaf < table_.size(); leaf += states) {
      score += fit_of(std::span(table_).subspan(leaf, states)) - leaf_cost_;
    }
    return score;
  }

  void split(std::size_t index) {
    Vertex& vertex = vertices_[index];
    for (const std::size_t row : vertex.rows) vertex.counts[rows_.child(row)] += rows_.weight(row);
    vertex.score = fit_of(vertex.counts) - leaf_cost_;
    double best = -std::numeric_limits<double>::infinity();
    for (int parent = 0; parent < std::ssize(shape_.parent_states); ++parent) {
      // Not even pure leaves would repay this split.
      if (-leaf_cost_ * shape_.parent_states[parent] <= vertex.score + least_gain) continue;
      if (const auto score = split_score(vertex, parent); score && *score > best + least_gain) {
        best = *score;
        vertex.parent = parent;
      }
    }
    const std::vector<std::size_t> rows = std::move(vertex.rows);
    const int parent = vertex.parent;
    if (parent < 0) return;
    const std::size_t first_child = vertex.first_child = vertices_.size();
    add_vertices(shape_.parent_states[parent]);
    for (const std::size_t row : rows) {
      vertices_[first_child + rows_.parents(row)[parent]].rows.push_back(row);
    }
  }

  std::span<const Vertex> children_of(const Vertex& vertex) const {
    return std::span(vertices_).subspan(vertex.first_child, shape_.parent_states[vertex.parent]);
  }

  void prune() {
    for (auto vertex = vertices_.rbegin(); vertex != vertices_.rend(); ++vertex) {
      if (vertex->parent < 0) continue;
      // Naming the parent has a cost too, or the best of many idle parents would often pass.
      double score = -std::log(static_cast<double>(shape_.parent_states.size()));
      for (const Vertex& child : children_of(*vertex)) score += child.score;
      if (score > vertex->score + least_gain) {
        vertex->score = score;
      } else {
        vertex->parent = -1;
      }
    }
  }

  DecisionGraph graph() const {
    DecisionGraph graph;
    std::vector<const Vertex*> splits;
    const auto branch_to = [&](const Vertex& vertex) {
      if (vertex.parent >= 0) {
        splits.push_back(&vertex);
        return static_cast<int>(splits.size()) - 1;
      }
      const auto leaf = static_cast<int>(graph.leaves.size()) / shape_.states;
      graph.leaves.insert(graph.leaves.end(), vertex.counts.begin(), vertex.counts.end());
      return ~leaf;
    };
    branch_to(vertices_[0]);
    while (graph.splits.size() < splits.size()) {
      const Vertex& vertex = *splits[graph.splits.size()];
      DecisionGraph::Split split{.parent = vertex.parent};
      for (const Vertex& child : children_of(vertex)) split.branches.push_back(branch_to(child));
      graph.splits.push_back(std::move(split));
    }
    return graph;
  }

  const FamilyCombinations& rows_;
  const FamilyShape& shape_;
  double leaf_cost_;
  Context& context_;
  Reservation memory_;
  Reservation table_memory_;
  std::vector<Vertex> vertices_;
  Counts table_;
};

/// Merges the pair of leaves that loses least, while that is less than a leaf costs.
class LeafMerger {
 public:
  LeafMerger(const Counts& leaves, int states, Context& context)
      : states_(states), leaves_(leaves), context_(context), sum_(states) {
    owners_.resize(leaves.size() / states_);
    std::iota(owners_.begin(), owners_.end(), 0);
    alive_ = owners_;
    for (const int leaf : alive_) fits_.push_back(fit_of(counts_of(leaf)));
  }

  /// Follows a chain of nearest neighbours to a pair that are each other's, so that the work is
  /// quadratic in the leaves.
  void merge(double leaf_cost) {
    std::vector<int> open = alive_;
    std::vector<int> chain;
    while (open.size() > 1) {
      if (chain.empty()) chain.push_back(open.front());
      const int leaf = chain.back();
      const auto [partner, loss] = nearest(leaf, open);
      if (loss >= leaf_cost) {
        std::erase(open, leaf);
        chain.pop_back();
      } else if (std::ranges::count(chain, partner) == 0) {
        chain.push_back(partner);
      } else {
        absorb(partner, leaf);
        std::erase(open, leaf);
        chain.erase(std::ranges::find(chain, partner), chain.end());
      }
    }
  }

  /// Renumbers the graph's leaves.
  void apply(DecisionGraph& graph) const {
    for (DecisionGraph::Split& split : graph.splits) {
      for (int& branch : split.branches) {
        if (branch >= 0) continue;
        branch =
            ~static_cast<int>(std::ranges::lower_bound(alive_, owners_[~branch]) - alive_.begin());
      }
    }
    graph.leaves.clear();
    for (const int leaf : alive_) {
      graph.leaves.insert(graph.leaves.end(), counts_of(leaf).begin(), counts_of(leaf).end());
    }
  }

 private:
  std::span<const double> counts_of(int leaf) const { return {&leaves_[leaf * states_], states_}; }

  double joint_fit(int first, int second) {
    std::ranges::transform(counts_of(first), counts_of(second), sum_.begin(), std::plus());
    return fit_of(sum_);
  }

  std::pair<int, double> nearest(int leaf, std::span<const int> open) {
    std::pair best{leaf, std::numeric_limits<double>::infinity()};
    for (const int other : open) {
      context_.poll();
      if (other == leaf) continue;
      const double loss = fits_[leaf] + fits_[other] - joint_fit(leaf, other);
      if (loss < best.second - least_gain) best = {other, loss};
    }
    return best;
  }

  void absorb(int kept, int gone) {
    fits_[kept] = joint_fit(kept, gone);
    std::ranges::copy(sum_, &leaves_[kept * states_]);
    std::ranges::replace(owners_, gone, kept);
    std::erase(alive_, gone);
  }

  std::size_t states_;
  Counts leaves_;
  Context& context_;
  Counts sum_;
  Counts fits_;
  std::vector<int> owners_;
  /// Ascending.
  std::vector<int> alive_;
};

/// Drops splits whose branches agree, and keeps one of each set of equal splits.
void share_subgraphs(DecisionGraph& graph) {
  std::vector<DecisionGraph::Split> kept;
  std::map<std::pair<int, std::vector<int>>, int> known;
  std::vector<int> replacements(graph.splits.size());
  for (std::size_t index = graph.splits.size(); index-- > 0;) {
    DecisionGraph::Split& split = graph.splits[index];
    for (int& branch : split.branches) branch = branch < 0 ? branch : replacements[branch];
    replacements[index] = split.branches[0];
    if (std::ranges::count(split.branches, split.branches[0]) == std::ssize(split.branches)) {
      continue;
    }
    const auto [entry, added] =
        known.try_emplace({split.parent, split.branches}, static_cast<int>(kept.size()));
    if (added) kept.push_back(split);
    replacements[index] = entry->second;
  }
  graph.splits.assign(kept.rbegin(), kept.rend());
  const int last = static_cast<int>(kept.size()) - 1;
  for (DecisionGraph::Split& split : graph.splits) {
    for (int& branch : split.branches) branch = branch < 0 ? branch : last - branch;
  }
}

}  // namespace

DecisionGraph learn_tree(const FamilyCombinations& rows, const FamilyShape& shape,
                         Context& context) {
  return TreeGrower(rows, shape, bic_per_leaf(rows, shape.states), context).grow();
}

DecisionGraph learn_diagram(const FamilyCombinations& rows, const FamilyShape& shape,
                            Context& context) {
  const double leaf_cost = bic_per_leaf(rows, shape.states);
  // Leaves are cheaper here than in a tree, since most will be merged.
  constexpr double unmerged_leaf_share = 0.75;
  DecisionGraph graph = TreeGrower(rows, shape, unmerged_leaf_share * leaf_cost, context).grow();
  LeafMerger merger(graph.leaves, shape.states, context);
  merger.merge(leaf_cost);
  merger.apply(graph);
  share_subgraphs(graph);
  return graph;
}

std::vector<double> back_off_prior(const DecisionGraph& graph, std::span<const double> counts,
                                   int states, std::optional<double> strength) {
  // Vertices are the splits, then the leaves. One with several entrances shares itself among them.
  const std::size_t splits = graph.splits.size();
  const std::size_t width = states;
  const auto vertex_of = [&](int branch) -> std::size_t {
    return branch < 0 ? splits + ~branch : branch;
  };
  Counts totals(splits * width);
  totals.insert(totals.end(), counts.begin(), counts.end());
  Counts entrances(totals.size() / width);
  for (const DecisionGraph::Split& split : graph.splits) {
    for (const int branch : split.branches) ++entrances[vertex_of(branch)];
  }
  for (std::size_t split = splits; split-- > 0;) {
    for (const int branch : graph.splits[split].branches) {
      const std::size_t below = vertex_of(branch);
      for (std::size_t state = 0; state < width; ++state) {
        totals[split * width + state] += totals[below * width + state] / entrances[below];
      }
    }
  }

  const double weight = strength.value_or(states);
  Counts prior(totals.size());
  std::fill_n(prior.begin(), width, weight / states);
  for (std::size_t split = 0; split < splits; ++split) {
    const auto own = std::span(totals).subspan(split * width, width);
    const double total = std::accumulate(own.begin(), own.end(), weight);
    for (const int branch : graph.splits[split].branches) {
      const std::size_t below = vertex_of(branch);
      for (std::size_t state = 0; state < width; ++state) {
        const double mean = (own[state] + prior[split * width + state]) / total;
        prior[below * width + state] += weight * mean / entrances[below];
      }
    }
  }
  return {prior.end() - std::ssize(counts), prior.end()};
}

}  // namespace bayes
