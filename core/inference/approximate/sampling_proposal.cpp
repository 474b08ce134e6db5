#include "inference/approximate/sampling_proposal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/random.hpp"
#include "inference/approximate/batch_cpt_rows.hpp"

namespace bayes {
namespace {

constexpr double log_of_zero = -std::numeric_limits<double>::infinity();

/// Keeps products of a probability and a tilt from underflowing. Weights use the true values.
constexpr double smallest_factor = 1e-100;

/// EPIS-BN's published cutoffs, lowered in large components, where every raised state costs
/// variance.
double tail_cutoff(int states, std::size_t component_size) {
  const double published = states < 5 ? 0.006 : (states <= 8 ? 0.001 : 0.0005);
  return std::min(published, 0.5 / (1.0 * states * component_size));
}

void scale_to_one(std::span<double> cpt_row) {
  const double total = std::accumulate(cpt_row.begin(), cpt_row.end(), 0.0);
  for (double& probability : cpt_row) probability /= total;
}

/// A CPT row that the tilt rules out altogether keeps its prior; its samples get weight 0 further
/// on.
template <class CptRow>
void tilt_cpt_row(const CptRow& prior, std::span<const double> tilt, double cutoff,
                  std::span<double> tilted) {
  const auto floored = [&](std::size_t state) {
    return WideNumber(prior[state]).at_least(smallest_factor);
  };
  bool possible = false;
  for (std::size_t state = 0; state < tilt.size(); ++state) {
    tilted[state] = floored(state) * tilt[state];
    possible |= tilted[state] > 0;
  }
  for (std::size_t state = 0; !possible && state < tilt.size(); ++state)
    tilted[state] = floored(state);
  scale_to_one(tilted);
  for (double& probability : tilted) {
    if (probability > 0) probability = std::max(probability, cutoff);
  }
  scale_to_one(tilted);
}

/// log(tilted / prior), kept finite so that sums of them never meet as infinity minus infinity.
double log_ratio(double tilted, WideNumber prior) {
  constexpr double practically_zero = -1e100;
  return tilted == 0 ? practically_zero : (tilted / prior).log();
}

void add_looked_up(std::span<const double> table, SampleBatch::ConstColumn indices,
                   PerSample<double>& sums) {
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    sums[sample] += table[indices[sample]];
  }
}

}  // namespace

SampleBatch& SamplingQuery::batch(int worker) {
  if (!batches[worker]) {
    batches[worker] = std::make_unique<SampleBatch>(network().size(), context);
    for (VariableId id = 0; id < network().size(); ++id) {
      if (evidence.observed(id))
        std::ranges::fill(batches[worker]->column(id), evidence.states()[id]);
    }
  }
  return *batches[worker];
}

Proposal::TiltedSparse::TiltedSparse(const SparseTable& prior, std::span<const double> tilt,
                                     Context& context)
    : memory(context.reserve(static_cast<double>(heap_bytes(prior)), "the sampler's weights")),
      table(tilt_sparse(prior, tilt, context)),
      sampler(table, context) {}

Proposal::Proposal(const SamplingQuery& query, const SamplingComponent& component)
    : query_(query), network_(query.network()), seed_(component_seed(query, component)) {
  double cells = 0;
  for (const VariableId id : component.families) {
    const Distribution& distribution = network_.node(id).distribution;
    const auto* function = std::get_if<Deterministic>(&distribution);
    cells += 2.0 * network_.states(id) +
             (function ? function->outcomes.size() : stored_cpt_rows(distribution).size());
  }
  memory_ = query.context.reserve(cells * (sizeof(double) + 2 * sizeof(std::int32_t)),
                                  "the sampler's weights");
  for (const VariableId id : component.families) {
    query.context.poll();
    if (query.options.method == Approximation::logic_sampling) {
      steps_.push_back(query.evidence.touches(id) ? plan_test(id) : Step{id});
    } else {
      steps_.push_back(query.evidence.observed(id) ? plan_held(id)
                                                   : plan_drawn(id, component.variables.size()));
    }
    const Treatment treatment = steps_.back().treatment;
    tilted_ |= treatment == Treatment::tilted || treatment == Treatment::tilted_noisy ||
               treatment == Treatment::tilted_sparse;
  }
}

Proposal::Step Proposal::plan_test(VariableId id) const {
  Step step{.id = id, .treatment = Treatment::tested, .log_weights = {0, log_of_zero}};
  const std::vector<double> tilt = tilt_of(id);
  const double highest = std::ranges::max(tilt);
  for (const double weight : tilt) {
    const double kept = weight > 0 ? weight / highest : 0;
    step.thresholds.resize(step.thresholds.size() + 2);
    cumulative_thresholds(std::array{kept, 1 - kept}, std::span(step.thresholds).last(2));
  }
  return step;
}

Proposal::Step Proposal::plan_held(VariableId id) const {
  Step step{id, Treatment::held};
  const State state = query_.evidence.states()[id];
  const auto weigh_by = [&](std::span<const double> cpt_rows) {
    for (std::size_t cell = state; cell < cpt_rows.size(); cell += network_.states(id)) {
      query_.context.poll();
      step.log_weights.push_back(std::log(cpt_rows[cell]));
    }
  };
  dispatch(
      network_.node(id).distribution, [&](const Table& table) { weigh_by(table.probabilities); },
      [&](const DecisionGraph& graph) { weigh_by(graph.leaves); },
      [&](const Deterministic& function) {
        for (const State outcome : function.outcomes)
          step.log_weights.push_back(outcome == state ? 0 : log_of_zero);
      },
      [&](const Noisy& /*gate*/) { step.treatment = Treatment::held_noisy; },
      [&](const SparseTable& /*table*/) { step.treatment = Treatment::held_sparse; },
      [&](const DiscreteKind auto& /*any*/) { step.treatment = Treatment::held_any; });
  return step;
}

Proposal::Step Proposal::plan_drawn(VariableId id, std::size_t component_size) const {
  Step step{.id = id, .tilt = tilt_of(id)};
  const auto [lowest, highest] = std::ranges::minmax(step.tilt);
  if (highest == 0) throw contradiction_at(network_.variable(id));
  for (State state = 0; query_.evidence.touches(id) && state < network_.states(id); ++state) {
    step.log_weights.push_back(std::log(query_.evidence.weight(id, state)));
  }
  if (lowest > highest * (1 - 1e-9)) return step;

  if (query_.guide != nullptr) step.cutoff = tail_cutoff(network_.states(id), component_size);
  dispatch(
      network_.node(id).distribution,
      [&](const Table& table) { tilt_cpt_rows(step, table.probabilities); },
      [&](const DecisionGraph& graph) { tilt_cpt_rows(step, graph.leaves); },
      [&](const Noisy& gate) {
        step.treatment = Treatment::tilted_noisy;
        step.tilt = gathered(step.tilt, gate.dominance);
      },
      [&](const SparseTable& table) {
        step.treatment = Treatment::tilted_sparse;
        step.sparse = std::make_unique<TiltedSparse>(table, step.tilt, query_.context);
      },
      // Drawing from the prior is always valid, and a function leaves no choice anyway.
      [](const DiscreteKind auto& /*any*/) {});
  return step;
}

std::vector<double> Proposal::tilt_of(VariableId id) const {
  std::vector<WideNumber> support(network_.states(id));
  for (State state = 0; state < std::ssize(support); ++state) {
    support[state] =
        query_.guide ? query_.guide->lambda(id)[state] : query_.evidence.weight(id, state);
  }
  normalize(support);
  std::vector<double> tilt(support.size());
  std::ranges::transform(support, tilt.begin(),
                         [](WideNumber value) { return value.at_least(smallest_factor); });
  return tilt;
}

void Proposal::tilt_cpt_rows(Step& step, std::span<const double> cpt_rows) const {
  const std::size_t states = step.tilt.size();
  step.treatment = Treatment::tilted;
  step.thresholds.resize(2 * cpt_rows.size());
  step.log_ratios.resize(cpt_rows.size());
  std::vector<double> tilted(states);
  for (std::size_t start = 0; start < cpt_rows.size(); start += states) {
    query_.context.poll();
    const std::span<const double> prior = cpt_rows.subspan(start, states);
    const auto thresholds = std::span(step.thresholds).subspan(2 * start, 2 * states);
    tilt_cpt_row(prior, step.tilt, step.cutoff, tilted);
    cumulative_thresholds(tilted, thresholds.first(states));
    cumulative_thresholds(prior, thresholds.last(states));
    for (std::size_t state = 0; state < states; ++state) {
      step.log_ratios[start + state] = log_ratio(tilted[state], prior[state]);
    }
  }
}

void Proposal::draw(std::uint64_t number, SampleBatch& batch, PerSample<double>& log_weights,
                    std::span<const State> first_sample) const {
  log_weights.fill(0);
  Round round{batch, log_weights, first_sample};
  const double defensive_share = query_.guide != nullptr ? 0.125 : 0;
  if (tilted_) {
    fill_random(Random(~seed_, number)(), round.defensive);
    const auto bound = static_cast<std::int32_t>(defensive_share * random_range);
    for (std::int32_t& flag : round.defensive) flag = flag < bound ? 1 : 0;
  }
  for (const Step& step : steps_) {
    query_.context.poll();
    run(step, query_.sampler.key(step.id, query_.options.seed, number), round);
  }
  if (tilted_) divide_by_mixture(round.log_ratios, defensive_share, log_weights);
}

void Proposal::run(const Step& step, std::uint64_t key, Round& round) const {
  const SampleBatch::Column column = round.batch.column(step.id);
  PerSample<std::int32_t> indices;
  switch (step.treatment) {
    case Treatment::tested:
      query_.sampler.draw_variable(step.id, key, round.batch, query_.context);
      std::ranges::copy(column, indices.begin());
      draw_from_cpt_rows(step.thresholds, 2, indices, scramble(key), indices);
      return add_looked_up(step.log_weights, indices, round.log_weights);
    case Treatment::held:
      select_cpt_rows(network_, step.id, round.batch, indices);
      return add_looked_up(step.log_weights, indices, round.log_weights);
    case Treatment::held_any:
      return for_each_cpt_row(
          network_, step.id, round.batch, query_.context, [&](std::size_t sample, auto cpt_row) {
            round.log_weights[sample] += std::log(cpt_row[query_.evidence.states()[step.id]]);
          });
    case Treatment::held_noisy:
      return run_held_noisy(step, round);
    case Treatment::held_sparse:
      return run_held_sparse(step, round);
    case Treatment::tilted_sparse:
      run_tilted_sparse(step, key, round);
      break;
    case Treatment::drawn:
      query_.sampler.draw_variable(step.id, key, round.batch, query_.context);
      round.impose_first_sample(step.id);
      break;
    case Treatment::tilted:
      run_tilted(step, key, round);
      break;
    case Treatment::tilted_noisy:
      run_tilted_noisy(step, key, round);
      break;
  }
  if (!step.log_weights.empty()) add_looked_up(step.log_weights, column, round.log_weights);
}

void Proposal::run_tilted(const Step& step, std::uint64_t key, Round& round) const {
  const SampleBatch::Column column = round.batch.column(step.id);
  PerSample<std::int32_t> cells;
  select_cpt_rows(network_, step.id, round.batch, cells);
  PerSample<std::int32_t> cpt_rows = cells;
  append_digit(cpt_rows, 2, round.defensive);
  draw_from_cpt_rows(step.thresholds, network_.states(step.id), cpt_rows, key, column);
  round.impose_first_sample(step.id);
  append_digit(cells, network_.states(step.id), column);
  add_looked_up(step.log_ratios, cells, round.log_ratios);
}

void Proposal::run_held_noisy(const Step& step, Round& round) const {
  const Node& node = network_.node(step.id);
  const std::size_t rank =
      std::get<Noisy>(node.distribution).rank_of(query_.evidence.states()[step.id]);
  const auto weigh = [&](std::size_t sample, std::span<const WideNumber> winner) {
    round.log_weights[sample] += winner[rank].log();
  };
  for_each_noisy_cpt_row(node, rank + 1, round.batch, query_.context, weigh);
}

void Proposal::run_tilted_noisy(const Step& step, std::uint64_t key, Round& round) const {
  const Node& node = network_.node(step.id);
  const auto& gate = std::get<Noisy>(node.distribution);
  PerSample<std::int32_t> numbers;
  fill_random(key, numbers);
  std::vector<double> prior(step.tilt.size());
  std::vector<double> tilted(step.tilt.size());
  const auto draw_sample = [&](std::size_t sample, std::span<const WideNumber> winner) {
    std::ranges::transform(winner, prior.begin(), &WideNumber::to_double);
    tilt_cpt_row(winner, step.tilt, step.cutoff, tilted);
    const std::size_t rank =
        sample == 0 && !round.first_sample.empty()
            ? gate.rank_of(round.first_sample[step.id])
            : select_position(round.defensive[sample] == 1 ? prior : tilted, numbers[sample]);
    round.batch.column(step.id)[sample] = gate.dominance[rank];
    round.log_ratios[sample] += log_ratio(tilted[rank], winner[rank]);
  };
  for_each_noisy_cpt_row(node, tilted.size(), round.batch, query_.context, draw_sample);
}

void Proposal::run_held_sparse(const Step& step, Round& round) const {
  const auto& table = std::get<SparseTable>(network_.node(step.id).distribution);
  const auto configurations = select_configurations(network_, step.id, round.batch);
  const State state = query_.evidence.states()[step.id];
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    round.log_weights[sample] += std::log(sparse_probability(table, configurations[sample], state));
  }
}

void Proposal::run_tilted_sparse(const Step& step, std::uint64_t key, Round& round) const {
  const auto& prior = std::get<SparseTable>(network_.node(step.id).distribution);
  const auto configurations = select_configurations(network_, step.id, round.batch);
  const SampleBatch::Column column = round.batch.column(step.id);
  PerSample<State> tilted;
  step.sparse->sampler.draw(configurations, key, tilted);
  query_.sampler.draw_variable(step.id, key, round.batch, query_.context);
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    if (round.defensive[sample] == 0) column[sample] = tilted[sample];
  }
  round.impose_first_sample(step.id);
  for (std::size_t sample = 0; sample < SampleBatch::size; ++sample) {
    round.log_ratios[sample] +=
        log_ratio(sparse_probability(step.sparse->table, configurations[sample], column[sample]),
                  sparse_probability(prior, configurations[sample], column[sample]));
  }
}

std::uint64_t component_seed(const SamplingQuery& query, const SamplingComponent& component) {
  std::uint64_t seed = query.options.seed;
  for (const VariableId id : component.variables)
    seed += query.sampler.key(id, ~query.options.seed, 0);
  return seed;
}

}  // namespace bayes
