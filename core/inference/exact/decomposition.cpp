#include "inference/exact/decomposition.hpp"

#include <algorithm>
#include <map>
#include <numeric>

// The table of a compact distribution is exponential in its parents x. Auxiliary variables let it
// be written as small factors instead.
//
// A noisy-MAX node becomes a chain (Heckerman, 1993). Link y[i] is the most dominant proposal of
// the leak and the first i parents, y[0] has the leak's distribution, and the last link is the
// node:
//
//     f(x[i], y[i-1], y[i]) = sum over z with max(y[i-1], z) = y[i] of  P(x[i] proposes z)
//
// A decision graph becomes a star around one variable, which names a path p from the root to a
// leaf:
//
//     P(node | x) = sum over p of  P(node | leaf of p)  product over i of  [x[i] agrees with p]
//
// where a bracket is 1 if it holds and else 0. Where shared splits make the paths too many, it
// becomes a chain whose link a[j] is the split or leaf reached after j rounds, each of which tests
// one parent:
//
//     P(node | x) = sum over a of  P(node | last a)  product over j of  [x moves a[j-1] to a[j]]

namespace bayes {
namespace {

/// A decision graph whose table is no larger is expanded.
constexpr double always_expanded_cells = 1024;
/// One whose table is larger never is, even if its star would be larger still.
constexpr double most_expanded_cells = 1e6;
/// Shared splits can multiply the paths without limit. A star may have this many for each split and
/// leaf.
constexpr double most_paths_per_graph_node = 2;
/// For a factor's scope and its two vectors, beside its cells.
constexpr double bytes_per_factor = 128;
/// A move of `chain_levels` is held once as it is, and once sorted.
constexpr double bytes_per_move = 2 * sizeof(int);

class Decomposer {
 public:
  Decomposer(const Network& network, VariableId node, int first_auxiliary, Context& context)
      : network_(network),
        node_(node),
        parents_(network.parents(node)),
        shape_(network.shape(node)),
        first_auxiliary_(first_auxiliary),
        context_(context) {
    result_.memory = Reservation(context.memory());
  }

  Decomposition take() { return std::move(result_); }

  /// One factor, the full table.
  void expand(const DiscreteKind auto& kind) {
    std::span<double> rest = add_factor(family(), shape_.cells());
    std::vector<State> states(parents_.size(), 0);
    do {
      context_.poll();
      kind.write_cpt_row(shape_, states, rest.first(shape_.states));
      rest = rest.subspan(shape_.states);
      if (const auto stored = kind.stored_cpt_row(shape_, states))
        result_.stored_cpt_rows.push_back(static_cast<int>(*stored));
    } while (shape_.advance(states));
  }

  /// Each link holds the most dominant proposal so far.
  void chain_causes(const Noisy& noisy, std::span<const int> depths) {
    std::vector<int>& causes = result_.causes;
    causes.resize(parents_.size());
    std::iota(causes.begin(), causes.end(), 0);
    std::ranges::sort(causes, {}, [&](int cause) { return depths[parents_[cause]]; });
    const std::size_t states = shape_.states;
    const auto link = [&](std::size_t next) {
      return next == causes.size() ? node_ : add_auxiliary(states, parents_[causes[next]]);
    };
    int held = link(0);
    std::ranges::copy(noisy.leak, add_factor({held}, shape_.states).begin());
    for (std::size_t index = 0; index < causes.size(); ++index) {
      const std::vector<double>& effects = noisy.effects[causes[index]];
      const int next = link(index + 1);
      const std::span<double> values =
          add_factor({parents_[causes[index]], held, next}, 1.0 * effects.size() * states);
      for (std::size_t first_cell = 0; first_cell < effects.size(); first_cell += states) {
        for (std::size_t rank = 0; rank < states; ++rank) {
          double* outcomes = &values[(first_cell + noisy.dominance[rank]) * states];
          for (std::size_t proposed = 0; proposed < states; ++proposed) {
            outcomes[noisy.dominance[std::max(rank, proposed)]] +=
                effects[first_cell + noisy.dominance[proposed]];
          }
        }
        context_.poll();
      }
      held = next;
    }
  }

  void split_graph(const DecisionGraph& graph) {
    std::vector<double> paths(graph.splits.size(), 0);
    std::vector<int> heights(graph.splits.size(), 0);
    for (std::size_t split = graph.splits.size(); split-- > 0;) {
      for (const int branch : distinct(graph.splits[split].branches)) {
        paths[split] += branch < 0 ? 1 : paths[branch];
        heights[split] = std::max(heights[split], branch < 0 ? 1 : heights[branch] + 1);
      }
    }
    if (graph.splits.empty()) return add_leaves(graph, {}, {0});
    const double per_path = std::accumulate(shape_.parent_states.begin(),
                                            shape_.parent_states.end(), 1.0 * shape_.states);
    if (shape_.cells() <= std::max(always_expanded_cells, paths[0] * per_path) &&
        shape_.cells() <= most_expanded_cells) {
      return expand(graph);
    }
    const std::size_t graph_nodes = graph.splits.size() + graph.leaves.size() / shape_.states;
    const double most_paths = most_paths_per_graph_node * static_cast<double>(graph_nodes);
    paths[0] <= most_paths ? star_paths(graph, paths) : chain_levels(graph, heights);
  }

 private:
  static std::vector<int> distinct(std::vector<int> values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }

  std::vector<int> family() const {
    std::vector<int> scope = parents_;
    scope.push_back(node_);
    return scope;
  }

  int add_auxiliary(std::size_t size, VariableId before) {
    result_.auxiliaries.push_back({static_cast<int>(size), before});
    return first_auxiliary_ + static_cast<int>(result_.auxiliaries.size()) - 1;
  }

  std::span<double> add_factor(std::vector<int> scope, double cells) {
    context_.poll();
    result_.memory.resize(
        static_cast<double>(result_.memory.bytes()) + bytes_per_factor + cells * sizeof(double),
        "the factors of " + network_.variable(node_).name);
    result_.factors.push_back(
        {std::move(scope), std::vector<double>(static_cast<std::size_t>(cells))});
    return result_.factors.back().values;
  }

  /// The last factor: the node given variables that select one of `leaves`.
  void add_leaves(const DecisionGraph& graph, std::vector<int> scope, std::vector<int> leaves) {
    scope.push_back(node_);
    const std::size_t states = shape_.states;
    auto cell = add_factor(std::move(scope), 1.0 * leaves.size() * states).begin();
    for (const int leaf : leaves) cell = std::copy_n(&graph.leaves[leaf * states], states, cell);
    result_.stored_cpt_rows = std::move(leaves);
  }

  /// One auxiliary variable names the path taken, and each parent rules out those it contradicts.
  void star_paths(const DecisionGraph& graph, std::span<const double> paths) {
    const auto count = static_cast<std::size_t>(paths[0]);
    const int path = add_auxiliary(count, node_);
    std::map<int, std::span<double>> fits;
    std::vector<int> leaves(count);
    // The paths through one visit of a split are numbered consecutively.
    std::vector<std::pair<int, std::size_t>> visits{{0, 0}};
    while (!visits.empty()) {
      const DecisionGraph::Split& split = graph.splits[visits.back().first];
      std::size_t first = visits.back().second;
      visits.pop_back();
      std::span<double>& fit = fits[split.parent];
      if (fit.empty()) {
        fit = add_factor({parents_[split.parent], path}, 1.0 * split.branches.size() * count);
        std::ranges::fill(fit, 1);
      }
      for (const int branch : distinct(split.branches)) {
        const std::size_t below = branch < 0 ? 1 : static_cast<std::size_t>(paths[branch]);
        for (std::size_t state = 0; state < split.branches.size(); ++state) {
          if (split.branches[state] != branch) std::fill_n(&fit[state * count + first], below, 0);
        }
        if (branch < 0) leaves[first] = ~branch;
        if (branch >= 0) visits.emplace_back(branch, first);
        first += below;
        context_.poll();
      }
    }
    add_leaves(graph, {path}, std::move(leaves));
  }

  /// Each link holds the split or leaf reached so far. A round advances all splits on one parent.
  void chain_levels(const DecisionGraph& graph, std::span<const int> heights) {
    std::vector<int> reached{0};
    std::vector<int> held;
    while (reached.back() >= 0) {
      const int highest =
          *std::ranges::max_element(reached, {}, [&](int at) { return at < 0 ? 0 : heights[at]; });
      const int parent = graph.splits[highest].parent;
      const Reservation memory = context_.reserve(
          bytes_per_move * reached.size() * shape_.parent_states[parent], "a decision diagram");
      std::vector<int> moves;
      for (State state = 0; state < shape_.parent_states[parent]; ++state) {
        for (const int at : reached) {
          const bool tests = at >= 0 && graph.splits[at].parent == parent;
          moves.push_back(tests ? graph.splits[at].branches[state] : at);
        }
      }
      if (!held.empty()) result_.auxiliaries.back().before = parents_[parent];
      reached = distinct(moves);
      const int next = add_auxiliary(reached.size(), node_);
      held.insert(held.begin(), parents_[parent]);
      held.push_back(next);
      const std::span<double> values = add_factor(held, 1.0 * moves.size() * reached.size());
      for (std::size_t move = 0; move < moves.size(); ++move) {
        values[move * reached.size() +
               (std::ranges::lower_bound(reached, moves[move]) - reached.begin())] = 1;
      }
      held = {next};
    }
    for (int& leaf : reached) leaf = ~leaf;
    add_leaves(graph, held, std::move(reached));
  }

  const Network& network_;
  VariableId node_;
  const std::vector<VariableId>& parents_;
  const FamilyShape& shape_;
  int first_auxiliary_;
  Context& context_;
  Decomposition result_;
};

/// The posterior of each proposal of one parent, from that of its link's factor. A link that
/// changes its state shows the proposal. One that keeps it shares its posterior among the proposals
/// that do not dominate it, in proportion to their probabilities.
std::vector<double> proposal_posteriors(const Noisy& noisy, std::span<const double> effects,
                                        std::span<const double> link) {
  const std::size_t states = noisy.dominance.size();
  std::vector<double> proposals(effects.size(), 0);
  for (std::size_t first_cell = 0; first_cell < effects.size(); first_cell += states) {
    double dominated = 0;
    for (std::size_t rank = 0; rank < states; ++rank) {
      const State held = noisy.dominance[rank];
      const double* outcomes = &link[(first_cell + held) * states];
      dominated += effects[first_cell + held];
      for (std::size_t proposed = 0; proposed < states; ++proposed) {
        const State state = noisy.dominance[proposed];
        if (proposed > rank) {
          proposals[first_cell + state] += outcomes[state];
        } else if (dominated > 0) {
          proposals[first_cell + state] += outcomes[held] * effects[first_cell + state] / dominated;
        }
      }
    }
  }
  return proposals;
}

}  // namespace

Decomposition decompose(const Network& network, VariableId node, std::span<const int> depths,
                        int first_auxiliary, Context& context) {
  Decomposer decomposer(network, node, first_auxiliary, context);
  dispatch(
      network.node(node).distribution,
      [&](const Noisy& noisy) { decomposer.chain_causes(noisy, depths); },
      [&](const DecisionGraph& graph) { decomposer.split_graph(graph); },
      [&](const DiscreteKind auto& any) { decomposer.expand(any); });
  return decomposer.take();
}

std::vector<double> parameter_posteriors(const Network& network, VariableId node,
                                         const Decomposition& decomposition,
                                         std::span<std::vector<double>> factors) {
  const FamilyShape& shape = network.shape(node);
  return dispatch(
      network.node(node).distribution,
      [&](const Table& /*table*/) { return std::move(factors.front()); },
      [&](const Noisy& noisy) {
        std::vector<std::vector<double>> blocks(noisy.effects.size());
        for (std::size_t link = 0; link < blocks.size(); ++link) {
          const int cause = decomposition.causes[link];
          blocks[cause] = proposal_posteriors(noisy, noisy.effects[cause], factors[link + 1]);
        }
        blocks.push_back(factors.front());
        std::vector<double> posteriors;
        for (const auto& block : blocks)
          posteriors.insert(posteriors.end(), block.begin(), block.end());
        return posteriors;
      },
      [&](const DiscreteKind auto& any) {
        const std::vector<int>& stored = decomposition.stored_cpt_rows;
        const std::size_t states = shape.states;
        std::vector<double> posteriors(stored.empty() ? 0 : any.layout(shape).cells);
        for (std::size_t cell = 0; cell < stored.size() * states; ++cell) {
          posteriors[stored[cell / states] * states + cell % states] += factors.back()[cell];
        }
        return posteriors;
      });
}

}  // namespace bayes
