#include "inference/approximate/sparse_sampler.hpp"

#include <algorithm>
#include <numeric>

#include "base/random.hpp"

namespace bayes {

PerSample<std::uint64_t> select_configurations(const Network& network, VariableId id,
                                               const SampleBatch& batch) {
  PerSample<std::uint64_t> configurations{};
  for (const VariableId parent : network.parents(id)) {
    const SampleBatch::ConstColumn states = batch.column(parent);
    for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
      configurations[sample] = configurations[sample] * network.states(parent) + states[sample];
    }
  }
  return configurations;
}

SparseSampler::SparseSampler(const SparseTable& table, Context& context)
    : table_(&table),
      memory_(context.reserve(1.0 * sizeof(std::int32_t) *
                                  (table.fallback.size() + table.own.size() + table.spare.size()),
                              "the sampler's tables")),
      fallback_(table.fallback.size()),
      cpt_rows_(table.own.size() + table.spare.size()) {
  cumulative_thresholds(table.fallback, fallback_);
  std::vector<double> shares;
  for (std::size_t cpt_row = 0; cpt_row < table.spare.size(); ++cpt_row) {
    context.poll();
    shares.assign(table.own.begin() + table.starts[cpt_row],
                  table.own.begin() + table.starts[cpt_row + 1]);
    shares.push_back(table.spare[cpt_row]);
    cumulative_thresholds(
        shares, std::span(cpt_rows_).subspan(table.starts[cpt_row] + cpt_row, shares.size()));
  }
}

void SparseSampler::draw(const PerSample<std::uint64_t>& configurations, std::uint64_t key,
                         SampleBatch::Column drawn) const {
  draw_from_cpt_rows(fallback_, static_cast<int>(fallback_.size()), {}, scramble(~key), drawn);
  PerSample<std::int32_t> numbers;
  fill_random(key, numbers);
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    const std::optional<std::size_t> cpt_row = find_cpt_row(*table_, configurations[sample]);
    if (!cpt_row) continue;
    const std::int32_t* by_cell = &cpt_rows_[*cpt_row];
    const std::int32_t* spare = by_cell + table_->starts[*cpt_row + 1];
    const std::int32_t* chosen =
        std::lower_bound(by_cell + table_->starts[*cpt_row], spare, numbers[sample]);
    if (chosen != spare) drawn[sample] = table_->states[chosen - by_cell];
  }
}

SparseTable tilt_sparse(SparseTable table, std::span<const double> tilt, Context& context) {
  const double fallback_total =
      std::inner_product(table.fallback.begin(), table.fallback.end(), tilt.begin(), 0.0);
  for (std::size_t state = 0; fallback_total > 0 && state < tilt.size(); ++state) {
    table.fallback[state] = table.fallback[state] * tilt[state] / fallback_total;
  }
  for (std::size_t cpt_row = 0; cpt_row < table.spare.size(); ++cpt_row) {
    context.poll();
    double total = table.spare[cpt_row] * fallback_total;
    for (std::size_t cell = table.starts[cpt_row]; cell < table.starts[cpt_row + 1]; ++cell) {
      total += table.own[cell] * tilt[table.states[cell]];
    }
    if (total == 0) continue;
    table.spare[cpt_row] = table.spare[cpt_row] * fallback_total / total;
    for (std::size_t cell = table.starts[cpt_row]; cell < table.starts[cpt_row + 1]; ++cell) {
      table.own[cell] = table.own[cell] * tilt[table.states[cell]] / total;
    }
  }
  return table;
}

}  // namespace bayes
