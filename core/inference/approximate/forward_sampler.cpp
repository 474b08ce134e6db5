#include "inference/approximate/forward_sampler.hpp"

#include "base/random.hpp"
#include "inference/approximate/batch_cpt_rows.hpp"

namespace bayes {
namespace {

void draw_noisy(const Node& node, const Noisy& gate, std::uint64_t key, SampleBatch& batch,
                SampleBatch::Column drawn, Context& context) {
  const std::vector<State>& dominance = gate.dominance;
  PerSample<std::int32_t> numbers;
  fill_random(key, numbers);
  std::vector<double> by_rank(dominance.size());
  for_each_noisy_cpt_row(node, by_rank.size(), batch, context,
                         [&](std::size_t sample, auto winner) {
                           std::ranges::transform(winner, by_rank.begin(), &WideNumber::to_double);
                           drawn[sample] = dominance[select_position(by_rank, numbers[sample])];
                         });
}

}  // namespace

ForwardSampler::ForwardSampler(const Network& network, Context& context)
    : network_(&network), thresholds_(network.size()) {
  double cells = 0;
  for (const Node& node : network.nodes()) cells += stored_cpt_rows(node.distribution).size();
  memory_ = context.reserve(cells * sizeof(std::int32_t), "the sampler's tables");

  for (VariableId id = 0; id < network.size(); ++id) {
    name_hashes_.push_back(hash_text(network.variable(id).name));
    if (const auto* table = std::get_if<SparseTable>(&network.node(id).distribution)) {
      sparse_.try_emplace(id, *table, context);
    }
    const std::span<const double> cpt_rows = stored_cpt_rows(network.node(id).distribution);
    const std::size_t states = network.states(id);
    thresholds_[id].resize(cpt_rows.size());
    for (std::size_t start = 0; start < cpt_rows.size(); start += states) {
      context.poll();
      cumulative_thresholds(cpt_rows.subspan(start, states),
                            std::span(thresholds_[id]).subspan(start, states));
    }
  }
}

std::uint64_t ForwardSampler::key(VariableId id, std::uint64_t seed, std::uint64_t number) const {
  return scramble(Random(seed, number)() + name_hashes_[id]);
}

void ForwardSampler::draw(std::uint64_t seed, std::uint64_t number, SampleBatch& batch,
                          Context& context) const {
  for (const VariableId id : network_->topological_order()) {
    context.poll();
    draw_variable(id, key(id, seed, number), batch, context);
  }
}

void ForwardSampler::draw_variable(VariableId id, std::uint64_t key, SampleBatch& batch,
                                   Context& context) const {
  const Node& node = network_->node(id);
  const SampleBatch::Column drawn = batch.column(id);
  PerSample<std::int32_t> scratch;
  const auto draw_from_stored = [&] {
    select_cpt_rows(*network_, id, batch, scratch);
    draw_from_cpt_rows(thresholds_[id], network_->states(id), scratch, key, drawn);
  };
  dispatch(
      node.distribution, [&](const Table& /*table*/) { draw_from_stored(); },
      [&](const DecisionGraph& /*graph*/) { draw_from_stored(); },
      [&](const Noisy& gate) { draw_noisy(node, gate, key, batch, drawn, context); },
      [&](const SparseTable& /*table*/) {
        sparse_.at(id).draw(select_configurations(*network_, id, batch), key, drawn);
      },
      [&](const Deterministic& function) {
        select_cpt_rows(*network_, id, batch, scratch);
        std::ranges::transform(scratch, drawn.begin(),
                               [&](int configuration) { return function.outcomes[configuration]; });
      },
      [&](const DiscreteKind auto& /*any*/) {
        fill_random(key, scratch);
        for_each_cpt_row(*network_, id, batch, context, [&](std::size_t sample, auto cpt_row) {
          drawn[sample] = select_position(cpt_row, scratch[sample]);
        });
      });
}

}  // namespace bayes
