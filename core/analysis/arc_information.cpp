#include "analysis/arc_information.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "analysis/family_moments.hpp"
#include "analysis/prior_joints.hpp"
#include "base/error.hpp"

namespace bayes {
namespace {

constexpr double cells_for_exact_families = 1e8;
constexpr double max_operations_per_draw = 1e5;
constexpr double max_operations_per_state = 100;
constexpr int batches_for_dense_networks = 400;
/// A large family is sampled until its parents have had about this many queries.
constexpr std::size_t queries_per_large_family = 100'000;
constexpr std::size_t most_draws_per_large_family = 4096;
constexpr std::size_t states_per_large_family = 4'000'000;

/// Sums the mutual information between a child and one parent, given the other parents. A group is
/// the CPT rows that share the others' states, and adds the entropy of their mixture minus their
/// own entropies, each times its probability.
class InformationSum {
 public:
  explicit InformationSum(int states) : mixture_(states) {}

  /// The CPT row for one state of the parent, times that state's probability.
  void add_cpt_row(std::span<const double> weighted_cpt_row) {
    bits_ -= scaled_entropy(weighted_cpt_row);
    std::ranges::transform(mixture_, weighted_cpt_row, mixture_.begin(), std::plus());
  }
  /// The same for every CPT row of a sparse table, each at `configuration_of(state of the parent)`.
  /// The fallback is passed over once. With q the probabilities of a CPT row's listed cells, its
  /// entropy is the sum of -q log q, and of -spare f log(spare f) over the fallback's other states.
  template <class ConfigurationOf>
  void add_sparse_cpt_rows(const SparseTable& table, std::span<const double> weights,
                           const ConfigurationOf& configuration_of, Context& context) {
    const double fallback_bits = scaled_entropy(table.fallback);
    double spare_weight = 0;
    for (State state = 0; state < std::ssize(weights); ++state) {
      context.poll();
      const std::optional<std::size_t> cpt_row = find_cpt_row(table, configuration_of(state));
      const double spare = cpt_row ? table.spare[*cpt_row] : 1;
      double cpt_row_bits = spare * fallback_bits + entropy_term(spare);
      const std::size_t end = cpt_row ? table.starts[*cpt_row + 1] : 0;
      for (std::size_t cell = cpt_row ? table.starts[*cpt_row] : 0; cell < end; ++cell) {
        const double shared = spare * table.fallback[table.states[cell]];
        cpt_row_bits += entropy_term(shared + table.own[cell]) - entropy_term(shared);
        mixture_[table.states[cell]] += weights[state] * table.own[cell];
      }
      bits_ -= weights[state] * cpt_row_bits;
      spare_weight += weights[state] * spare;
    }
    for (std::size_t state = 0; state < mixture_.size(); ++state) {
      mixture_[state] += spare_weight * table.fallback[state];
    }
  }
  void finish_group() {
    bits_ += scaled_entropy(mixture_);
    std::ranges::fill(mixture_, 0);
  }
  /// The sum's terms cancel only up to rounding.
  double bits() const { return bits_ < 1e-14 ? 0 : bits_; }

 private:
  static double entropy_term(double probability) {
    return probability > 0 ? -probability * std::log2(probability) : 0;
  }
  static double scaled_entropy(std::span<const double> weights) {
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double entropy = 0;
    for (const double weight : weights) {
      if (weight > 0) entropy -= weight * std::log2(weight / total);
    }
    return entropy;
  }

  std::vector<double> mixture_;
  double bits_ = 0;
};

std::vector<double> information_in_table(std::span<const double> joint, const FamilyShape& shape,
                                         Context& context) {
  std::vector<double> bits;
  std::size_t stride = joint.size();
  for (const int parent_states : shape.parent_states) {
    const std::size_t block = stride;
    stride /= parent_states;
    InformationSum sum(shape.states);
    for (std::size_t start = 0; start < joint.size(); start += block) {
      for (std::size_t first = start; first < start + stride; first += shape.states) {
        context.poll();
        for (std::size_t cell = first; cell < start + block; cell += stride) {
          sum.add_cpt_row(joint.subspan(cell, shape.states));
        }
        sum.finish_group();
      }
    }
    bits.push_back(sum.bits());
  }
  return bits;
}

void read_parents(const SampleBatch& batch, std::size_t draw, std::span<const VariableId> parents,
                  std::vector<State>& states) {
  states.clear();
  for (const VariableId parent : parents) states.push_back(batch.column(parent)[draw]);
}

/// Each family's joint distribution from its exact CPT rows and the sampled frequencies of its
/// parents.
std::vector<PriorJoint> sampled_joints(const Network& network, std::span<const VariableId> nodes,
                                       const ForwardSampler& sampler, Context& context) {
  std::vector<PriorJoint> joints;
  for (const VariableId id : nodes) {
    const double cells = network.shape(id).cells();
    joints.push_back({context.reserve(8 * cells, "a joint distribution"),
                      std::vector(static_cast<std::size_t>(cells), 0.0)});
  }
  constexpr double share = 1.0 / batches_for_dense_networks / SampleBatch::size;
  SampleBatch batch(network.size(), context);
  std::vector<State> states;
  std::vector<double> cpt_row;
  for (int number = 0; number < batches_for_dense_networks && !nodes.empty(); ++number) {
    sampler.draw(0, number, batch, context);
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      context.progress("sampling families", 1.0 * number / batches_for_dense_networks);
      const Node& node = network.node(nodes[index]);
      const FamilyShape& shape = network.shape(nodes[index]);
      cpt_row.resize(shape.states);
      for (std::size_t draw = 0; draw < SampleBatch::size; ++draw) {
        read_parents(batch, draw, node.parents, states);
        write_cpt_row(node.distribution, shape, states, cpt_row);
        double* cell = &joints[index].probabilities[shape.configuration_of(states) * shape.states];
        for (const double probability : cpt_row) *cell++ += share * probability;
      }
    }
  }
  return joints;
}

/// Adds, for each parent, the exact information given these states of the others.
void add_draw(const Network& network, VariableId id, std::vector<State>& states,
              std::vector<InformationSum>& sums, double max_operations, Inference& inference,
              Context& context) {
  const Node& node = network.node(id);
  Evidence evidence(network.size());
  for (std::size_t position = 0; position < states.size(); ++position) {
    evidence.states[node.parents[position]] = states[position];
  }
  std::vector<double> cpt_row(network.states(id));
  for (std::size_t position = 0; position < states.size(); ++position) {
    const VariableId parent = node.parents[position];
    const State drawn = std::exchange(evidence.states[parent], unobserved);
    const Marginals posterior =
        inference.posterior(evidence, {&parent, 1}, context, {.max_operations = max_operations});
    if (const auto* table = std::get_if<SparseTable>(&node.distribution)) {
      const auto configuration_of = [&](State state) {
        states[position] = state;
        return network.shape(id).configuration_of(states);
      };
      sums[position].add_sparse_cpt_rows(*table, posterior[0], configuration_of, context);
    } else {
      for (states[position] = 0; states[position] < network.states(parent); ++states[position]) {
        context.poll();
        write_cpt_row(node.distribution, network.shape(id), states, cpt_row);
        for (double& probability : cpt_row) probability *= posterior[0][states[position]];
        sums[position].add_cpt_row(cpt_row);
      }
    }
    sums[position].finish_group();
    evidence.states[parent] = states[position] = drawn;
  }
}

/// Each draw takes a query for each parent and a pass over every member's states; both are limited.
std::size_t draws_for(const FamilyShape& shape) {
  const std::size_t states = std::accumulate(shape.parent_states.begin(), shape.parent_states.end(),
                                             static_cast<std::size_t>(shape.states));
  return std::clamp<std::size_t>(std::min(queries_per_large_family / shape.parent_states.size(),
                                          states_per_large_family / states),
                                 16, most_draws_per_large_family);
}

std::vector<double> information_in_large_family(const ForwardSampler& sampler, VariableId id,
                                                Inference& inference, Context& context) {
  const Network& network = sampler.network();
  const std::vector<VariableId>& parents = network.parents(id);
  // With one parent there is nothing to draw, and the result is exact.
  const bool alone = parents.size() == 1;
  const std::size_t draws = alone ? 1 : draws_for(network.shape(id));
  const int most_states = std::ranges::max(network.shape(id).parent_states);
  const double max_operations =
      alone ? cells_for_exact_families
            : max_operations_per_draw + max_operations_per_state * most_states;
  std::vector sums(parents.size(), InformationSum(network.states(id)));
  SampleBatch batch(network.size(), context);
  std::vector<State> states;
  std::vector bits(parents.size(), std::numeric_limits<double>::quiet_NaN());
  try {
    for (std::size_t draw = 0; draw < draws; ++draw) {
      if (draw % SampleBatch::size == 0) sampler.draw(0, draw / SampleBatch::size, batch, context);
      read_parents(batch, draw % SampleBatch::size, parents, states);
      add_draw(network, id, states, sums, max_operations, inference, context);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit_exceeded) throw;
    return bits;
  }
  std::ranges::transform(sums, bits.begin(), [&](const InformationSum& sum) {
    return sum.bits() / static_cast<double>(draws);
  });
  return bits;
}

}  // namespace

ArcInformation arc_information(const Network& network, Inference& inference, Context& context) {
  ArcInformation result{.bits = std::vector<std::vector<double>>(network.size())};
  PriorJoints exact(network, inference, cells_for_exact_families, context);
  std::vector<VariableId> dense;
  std::vector<VariableId> large;
  std::vector<bool> is_dense(network.size());
  int done = 0;
  for (const VariableId id : network.topological_order()) {
    context.progress("weighing arcs", 1.0 * done++ / network.size());
    if (network.parents(id).empty() || network.is_continuous(id)) continue;
    is_dense[id] = std::ranges::any_of(network.parents(id), [&](int up) { return is_dense[up]; });
    if (!has_small_family(network, id)) {
      large.push_back(id);
    } else if (const auto joint = is_dense[id] ? std::nullopt : exact.of(family_of(network, id))) {
      result.bits[id] = information_in_table(joint->probabilities, network.shape(id), context);
    } else {
      is_dense[id] = true;
      dense.push_back(id);
    }
  }
  const FamilyMoments moments = prior_family_moments(inference, context);
  for (const VariableId id : network.continuous()) {
    result.bits[id] = gaussian_arc_bits(network, id, moments.by_node[id], context);
    if (moments.is_estimate && !network.parents(id).empty()) result.estimated.push_back(id);
  }
  if (dense.empty() && large.empty()) return result;

  const ForwardSampler& sampler = inference.compiled().sampler(context);
  const std::vector<PriorJoint> joints = sampled_joints(network, dense, sampler, context);
  for (std::size_t index = 0; index < dense.size(); ++index) {
    result.bits[dense[index]] =
        information_in_table(joints[index].probabilities, network.shape(dense[index]), context);
  }
  for (const VariableId id : large) {
    result.bits[id] = information_in_large_family(sampler, id, inference, context);
  }
  std::ranges::copy(dense, std::back_inserter(result.estimated));
  std::ranges::copy_if(large, std::back_inserter(result.estimated), [&](VariableId id) {
    return network.parents(id).size() > 1 || std::isnan(result.bits[id].front());
  });
  return result;
}

}  // namespace bayes
