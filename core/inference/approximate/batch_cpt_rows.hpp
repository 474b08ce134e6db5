#pragma once

#include <span>

#include "base/context.hpp"
#include "inference/approximate/noisy_ranks.hpp"
#include "inference/approximate/sampling_kernels.hpp"
#include "model/network.hpp"

// What a node's distribution says about the samples of a batch.

namespace bayes {

/// A table's CPT rows or a decision graph's leaves; empty for the other distributions.
std::span<const double> stored_cpt_rows(const Distribution& distribution);

/// Each sample's leaf or parent configuration. The node is deterministic, or has `stored_cpt_rows`.
void select_cpt_rows(const Network& network, VariableId id, const SampleBatch& batch,
                     PerSample<std::int32_t>& cpt_rows);

/// Calls `visit(sample, winner)` with a noisy node's lowest `ranks` probabilities in each sample.
template <class Visit>
void for_each_noisy_cpt_row(const Node& node, std::size_t ranks, const SampleBatch& batch,
                            Context& context, const Visit& visit) {
  std::vector<WideNumber> winner(ranks);
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    context.poll();
    const auto state_of = [&](std::size_t parent) {
      return batch.column(node.parents[parent])[sample];
    };
    noisy_winner(std::get<Noisy>(node.distribution), state_of, winner);
    visit(sample, std::span<const WideNumber>(winner));
  }
}

/// Calls `visit(sample, cpt_row)` with a node's distribution in each sample. It serves any kind.
template <class Visit>
void for_each_cpt_row(const Network& network, VariableId id, const SampleBatch& batch,
                      Context& context, const Visit& visit) {
  std::vector<State> parents(network.parents(id).size());
  std::vector<double> cpt_row(network.states(id));
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    context.poll();
    std::ranges::transform(network.parents(id), parents.begin(),
                           [&](VariableId parent) { return batch.column(parent)[sample]; });
    write_cpt_row(network.node(id).distribution, network.shape(id), parents, cpt_row);
    visit(sample, std::span<const double>(cpt_row));
  }
}

/// The position that a random number selects in `cpt_row`, which sums to 1; never one of
/// probability 0.
int select_position(std::span<const double> cpt_row, std::int32_t number);

}  // namespace bayes
