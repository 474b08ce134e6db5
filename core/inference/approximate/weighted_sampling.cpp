#include "inference/approximate/weighted_sampling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace bayes {
namespace {

constexpr double no_weight = -std::numeric_limits<double>::infinity();

/// Sums of weights in all, and per state of each target, in units of the largest weight so far.
class WeightTally {
 public:
  explicit WeightTally(std::size_t cells = 0) : cells_(cells) {}

  void add_batch(const PerSample<double>& log_weights, const SampleBatch& batch,
                 std::span<const VariableId> targets, const Network& network) {
    const double highest = std::ranges::max(log_weights);
    if (highest == no_weight) return;
    raise_unit(highest);
    PerSample<double> weights;
    add(total_, exponentiate(log_weights, log_unit_, weights), 1);
    std::span<WeightSums> rest = cells_;
    for (const VariableId id : targets) {
      tally_states(batch.column(id), weights, rest.first(network.states(id)));
      rest = rest.subspan(network.states(id));
    }
  }

  void merge(const WeightTally& other) {
    if (other.empty()) return;
    raise_unit(other.log_unit_);
    const double factor = std::exp(other.log_unit_ - log_unit_);
    add(total_, other.total_, factor);
    for (std::size_t cell = 0; cell < cells_.size(); ++cell)
      add(cells_[cell], other.cells_[cell], factor);
  }

  bool empty() const { return log_unit_ == no_weight; }
  double effective_size() const { return total_.weights * total_.weights / total_.squares; }
  double share_of(const WeightTally& whole) const {
    return std::exp(log_unit_ - whole.log_unit_) * total_.weights / whole.total_.weights;
  }
  double probability(std::size_t cell) const {
    return std::min(cells_[cell].weights / total_.weights, 1.0);
  }
  double variance(std::size_t cell) const {
    const double share = probability(cell);
    const double inside = cells_[cell].squares;
    const double outside = std::max(total_.squares - inside, 0.0);
    return (inside * (1 - share) * (1 - share) + outside * share * share) /
           (total_.weights * total_.weights);
  }

 private:
  static void add(WeightSums& sums, const WeightSums& added, double factor) {
    sums.weights += added.weights * factor;
    sums.squares += added.squares * factor * factor;
  }

  void raise_unit(double log_unit) {
    if (log_unit <= log_unit_) return;
    const double factor = std::exp(log_unit_ - log_unit);
    const auto shrink = [&](WeightSums& sums) { add(sums, std::exchange(sums, {}), factor); };
    shrink(total_);
    std::ranges::for_each(cells_, shrink);
    log_unit_ = log_unit;
  }

  double log_unit_ = no_weight;
  WeightSums total_;
  std::vector<WeightSums> cells_;
};

std::size_t batches_for(std::int64_t samples) {
  return (samples + SampleBatch::size - 1) / SampleBatch::size;
}

/// One batch of a run of `samples`; the last one's surplus gets no weight.
PerSample<double> weigh_batch(const Proposal& proposal, std::size_t number, std::int64_t samples,
                              SampleBatch& batch) {
  PerSample<double> log_weights;
  proposal.draw(number, batch, log_weights);
  const std::size_t wanted =
      std::min<std::size_t>(samples - number * SampleBatch::size, SampleBatch::size);
  std::fill(log_weights.begin() + wanted, log_weights.end(), no_weight);
  return log_weights;
}

/// Batches are dealt into chunks by their number alone, so no sum depends on the thread count.
std::size_t chunks_for(std::int64_t samples) {
  return std::clamp<std::size_t>(batches_for(samples) / 16, 1, 32);
}

/// Calls `each(chunk, number, log_weights, batch)` for every batch, with chunks in parallel.
template <class Each>
void for_each_batch(SamplingQuery& query, const Proposal& proposal, std::int64_t samples,
                    const Each& each) {
  const std::size_t batches = batches_for(samples);
  const std::size_t chunks = chunks_for(samples);
  query.context.parallel_for(chunks, [&](std::size_t chunk, int worker) {
    SampleBatch& batch = query.batch(worker);
    for (std::size_t number = batches * chunk / chunks; number < batches * (chunk + 1) / chunks;
         ++number) {
      if (worker == 0) query.context.progress("sampling", 1.0 * number / batches);
      each(chunk, number, weigh_batch(proposal, number, samples, batch), batch);
    }
  });
}

Error no_sample_fits(const SamplingQuery& query, std::int64_t samples) {
  return {ErrorKind::impossible_evidence,
          fmt::format("none of {} samples fits the evidence", samples),
          fmt::format("The evidence is impossible or very unlikely. Use an exact method{}, or "
                      "raise the option samples.",
                      query.guide ? "" : " or the method importance")};
}

}  // namespace

double with_unseen_share(double variance, double effective_size) {
  return std::min(std::hypot(std::sqrt(variance), 1.5 / effective_size), 0.5);
}

void doubt_effective_size(SamplingQuery& query, double effective_size, double needed) {
  if (effective_size >= std::min(needed, query.options.samples / 2.0)) return;
  if (!query.caveat.message.empty()) return;
  query.caveat = {
      fmt::format(
          "the evidence is so unlikely that the samples are worth only {:.0f} independent ones",
          effective_size),
      fmt::format("The result and its standard errors may be far off. Use an exact method{}, or "
                  "raise the option samples.",
                  query.guide ? "" : " or the method importance")};
}

ComponentEstimate estimate_by_weights(SamplingQuery& query, const SamplingComponent& component,
                                      const Proposal& proposal) {
  const Network& network = query.network();
  const std::int64_t samples = query.options.samples;
  std::size_t cells = 0;
  for (const VariableId id : component.targets) cells += network.states(id);
  const std::size_t chunks = chunks_for(samples);
  const Reservation memory =
      query.context.reserve((chunks + 2.0) * cells * sizeof(WeightSums), "the samples' sums");
  std::vector<WeightTally> tallies(chunks, WeightTally(cells));
  for_each_batch(query, proposal, samples,
                 [&](std::size_t chunk, std::size_t /*number*/, const auto& log_weights,
                     const SampleBatch& batch) {
                   tallies[chunk].add_batch(log_weights, batch, component.targets, network);
                 });
  WeightTally& total = tallies.front();
  for (const WeightTally& tally : std::span(tallies).subspan(1)) total.merge(tally);
  if (total.empty()) throw no_sample_fits(query, samples);
  // Below this, the weights' spread is itself too poorly known for the errors to hold.
  constexpr double trusted_size = 100;
  doubt_effective_size(query, total.effective_size(), trusted_size);

  ComponentEstimate estimate;
  std::size_t cell = 0;
  for (const VariableId id : component.targets) {
    auto& probabilities = estimate.probabilities.emplace_back();
    auto& errors = estimate.std_errors.emplace_back();
    for (State state = 0; state < network.states(id); ++state, ++cell) {
      probabilities.push_back(total.probability(cell));
      errors.push_back(with_unseen_share(total.variance(cell), total.effective_size()));
    }
  }
  return estimate;
}

void require_fitting_sample(SamplingQuery& query, const Proposal& proposal) {
  const std::int64_t samples = query.options.samples;
  for (std::size_t number = 0; number < batches_for(samples); ++number) {
    if (std::ranges::max(weigh_batch(proposal, number, samples, query.batch(0))) > no_weight)
      return;
  }
  throw no_sample_fits(query, samples);
}

// The pool is never stored: a first pass weighs each batch, and the chosen ones are drawn again.
Resampled resample(SamplingQuery& query, const SamplingComponent& component,
                   const Proposal& proposal, std::int64_t samples, std::size_t count) {
  const Reservation memory = query.context.reserve(
      batches_for(samples) * (sizeof(WeightTally) + sizeof(double)), "the samples' weights");
  std::vector<WeightTally> tallies(batches_for(samples));
  for_each_batch(query, proposal, samples,
                 [&](std::size_t /*chunk*/, std::size_t number, const auto& log_weights,
                     const SampleBatch& batch) {
                   tallies[number].add_batch(log_weights, batch, {}, query.network());
                 });
  WeightTally total;
  for (const WeightTally& tally : tallies) total.merge(tally);
  if (total.empty()) throw no_sample_fits(query, samples);
  std::vector<double> cumulative(tallies.size());
  std::transform_inclusive_scan(tallies.begin(), tallies.end(), cumulative.begin(), std::plus(),
                                [&](const WeightTally& tally) { return tally.share_of(total); });

  Random random(component_seed(query, component));
  std::map<std::size_t, std::vector<std::size_t>> draws_of_batch;
  for (std::size_t draw = 0; draw < count; ++draw) {
    query.context.poll();
    const auto chosen =
        std::ranges::lower_bound(cumulative, (1 - random.uniform()) * cumulative.back());
    draws_of_batch[chosen - cumulative.begin()].push_back(draw);
  }
  Resampled result{ComponentDraws(count), total.effective_size()};
  SampleBatch& batch = query.batch(0);
  for (const auto& [number, draws] : draws_of_batch) {
    const PerSample<double> log_weights = weigh_batch(proposal, number, samples, batch);
    for (const std::size_t draw : draws) {
      query.context.poll();
      result.draws[draw] = states_of_sample(batch, choose_sample(log_weights, random), component);
    }
  }
  return result;
}

std::size_t choose_sample(const PerSample<double>& log_weights, Random& random) {
  PerSample<double> weights;
  const WeightSums sums = exponentiate(log_weights, std::ranges::max(log_weights), weights);
  return random.choose(weights, sums.weights);
}

std::vector<State> states_of_sample(const SampleBatch& batch, std::size_t sample,
                                    const SamplingComponent& component) {
  std::vector<State> states(component.variables.size());
  std::ranges::transform(component.variables, states.begin(),
                         [&](VariableId id) { return batch.column(id)[sample]; });
  return states;
}

}  // namespace bayes
