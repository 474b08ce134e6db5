#include "inference/exact/factor_graph.hpp"

#include <algorithm>
#include <numeric>

#include "graph/triangulation.hpp"
#include "model/sparse_links.hpp"

namespace bayes {
namespace {

/// Per member of a scope, here and in the scratch space of the graph's users.
constexpr double bytes_per_member = 160;
/// One word, and as much again for the room that a growing list keeps.
constexpr double bytes_per_support = 16;
/// Reserving ahead spares most factors a call on the budget.
constexpr double reservation_headroom = 1.1;
/// An order with more cells says little about the components that queries can afford.
constexpr double most_ranked_cells = 1e13;
/// The order of the whole graph is only a starting point, so each heuristic is tried at most once.
constexpr EliminationEffort ranking_effort{
    .attempts = 3, .work_per_cell = 10, .to_beat = most_ranked_cells};

std::vector<int> places_in(std::span<const int> order) {
  std::vector<int> places(order.size());
  for (int place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  return places;
}

}  // namespace

FactorGraph::FactorGraph(const Network& network, Context& context)
    : network_(&network), memory_(context.memory()) {
  build(context);
}

bool FactorGraph::refresh(Context& context) {
  const std::vector<int> sizes = sizes_;
  const Lists<int> scopes = scopes_;
  const std::vector<Factor> factors = factors_;
  build(context);
  bool same = sizes == sizes_ && scopes.size() == scopes_.size();
  for (int index = 0; same && index < scopes.size(); ++index) {
    same = std::ranges::equal(scopes[index], scopes_[index]) &&
           factors[index].is_sparse() == factors_[index].is_sparse();
  }
  if (!same) ranks_.reset();
  return same;
}

void FactorGraph::build(Context& context) {
  const Network& network = *network_;
  sizes_.clear();
  factors_.clear();
  scopes_.clear();
  members_.clear();
  supports_.clear();
  with_zeros_.clear();
  decompositions_.clear();
  decompositions_.resize(network.size());
  ranges_.resize(network.size());

  const std::vector<int> depths = places_in(network.topological_order());
  // Nodes have odd keys, so that an auxiliary variable can come just before its node.
  std::vector<int> sweep_keys;
  for (VariableId node = 0; node < network.size(); ++node) {
    sizes_.push_back(network.states(node));
    sweep_keys.push_back(2 * depths[node] + 1);
  }
  std::vector<int> family;
  for (const VariableId node : network.topological_order()) {
    const int first = factors();
    const Distribution& distribution = network.node(node).distribution;
    family = network.parents(node);
    family.push_back(node);
    dispatch(
        distribution,
        [&](const Table& table) { add_factor(node, family, table.probabilities, context); },
        [&](const SparseTable& table) {
          add_factor(node, family, {}, context);
          factors_.back().has_zeros = table.least_probability() == 0;
          if (factors_.back().has_zeros) with_zeros_.push_back(first);
        },
        [&](const DiscreteKind auto& /*any*/) {
          decompositions_[node] = decompose(network, node, depths, variables(), context);
          for (const auto& auxiliary : decompositions_[node].auxiliaries) {
            sizes_.push_back(auxiliary.size);
            sweep_keys.push_back(2 * depths[auxiliary.before]);
          }
          for (const auto& factor : decompositions_[node].factors) {
            add_factor(node, factor.scope, factor.values, context);
          }
        });
    ranges_[node] = {first, factors() - first};
  }
  holders_ = invert(scopes_, variables());

  std::vector<int> sweep(variables());
  std::iota(sweep.begin(), sweep.end(), 0);
  std::ranges::stable_sort(sweep, {}, [&](int variable) { return sweep_keys[variable]; });
  sweep_ranks_ = places_in(sweep);
}

void FactorGraph::add_factor(VariableId owner, std::span<const int> scope,
                             std::span<const double> values, Context& context) {
  context.poll();
  const bool has_zeros = std::ranges::find(values, 0.0) != values.end();
  const std::size_t states = sizes_[scope.back()];
  const std::size_t masks = has_zeros ? values.size() / states : 0;
  const double bytes =
      bytes_per_member * static_cast<double>(scopes_.items().size() + scope.size()) +
      bytes_per_support * static_cast<double>(supports_.items().size() + masks);
  if (bytes > static_cast<double>(memory_.bytes()))
    memory_.resize(reservation_headroom * bytes, "exact inference");

  if (has_zeros) with_zeros_.push_back(factors());
  factors_.push_back({values, owner, has_zeros});
  scopes_.add(scope);
  auto stride = static_cast<std::uint32_t>(values.size());
  for (const int variable : scope) {
    stride /= sizes_[variable];
    members_.push({variable, stride});
  }
  members_.close();

  const double* value = values.data();
  for (std::uint64_t& support : supports_.extend(masks)) {
    support = 0;
    for (std::size_t state = 0; state < states; ++state) {
      support |= static_cast<std::uint64_t>(*value++ != 0) << (state % state_mask_bits);
    }
    context.poll();
  }
  supports_.close();
}

std::span<const int> FactorGraph::ranks(Context& context) const {
  return ranks_.get(context, [&](auto& made) {
    // Where most variables are auxiliary, evidence cuts their chains into components that an order
    // for the whole graph would not suit.
    Elimination found;
    if (variables() <= 2 * network_->size()) {
      found = search_elimination({sizes_, scopes_, {}, sparse_links(*network_)}, ranking_effort,
                                 context);
    }
    made = found.order.empty() ? sweep_ranks_ : places_in(found.order);
  });
}

}  // namespace bayes
