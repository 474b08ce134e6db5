#include "inference/approximate/gibbs.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/core.h>

#include "inference/approximate/batch_cpt_rows.hpp"
#include "inference/approximate/weighted_sampling.hpp"

namespace bayes {
namespace {

/// Enough for the spread between the chains to give a steady standard error.
constexpr std::size_t most_chains = 32;
/// A redraw costs about as much as this many sweeps.
constexpr std::int64_t sweeps_per_redraw = 8;
constexpr std::int64_t smallest_starting_pool = 4096;

/// Whether some probability is so small that single changes may never get past it.
bool may_trap(const Network& network, const SamplingComponent& component) {
  constexpr double barrier = 1e-4;
  return std::ranges::any_of(component.families, [&](VariableId id) {
    return least_probability(network.node(id).distribution) < barrier;
  });
}

/// Chooses by weight between the chain's state and a fresh batch. Returns whether the chain moved.
bool redraw(GibbsState& state, const SamplingComponent& component, const Proposal& proposal,
            SampleBatch& batch, Random& random) {
  PerSample<double> log_weights;
  proposal.draw(random(), batch, log_weights, state.states());
  const std::size_t chosen = choose_sample(log_weights, random);
  if (chosen != 0) state.load(component, states_of_sample(batch, chosen, component));
  return chosen != 0;
}

struct ChainSpread {
  double mean = 0;
  /// Of one chain's mean.
  double variance = 0;
};

ChainSpread spread_between(std::span<const std::vector<double>> sums, std::size_t cell,
                           double sweeps) {
  const double chains = sums.size();
  ChainSpread spread;
  for (const auto& chain : sums) spread.mean += chain[cell] / sweeps / chains;
  for (const auto& chain : sums) {
    const double deviation = chain[cell] / sweeps - spread.mean;
    spread.variance += deviation * deviation / (chains - 1);
  }
  spread.mean = std::min(spread.mean, 1.0);
  return spread;
}

/// The independent draws that the chains are worth for their slowest state.
double slowest_effective_size(std::span<const std::vector<double>> sums, double sweeps) {
  double per_chain = sweeps;
  for (std::size_t cell = 0; cell < sums.front().size(); ++cell) {
    const auto [mean, variance] = spread_between(sums, cell, sweeps);
    if (variance > 1e-9) per_chain = std::min(per_chain, mean * (1 - mean) / variance);
  }
  return per_chain * sums.size();
}

/// Whether the chains differ by much of the state's whole variance: roughly, a potential scale
/// reduction (Gelman and Rubin, 1992) above 1.1.
bool chains_disagree(const ChainSpread& spread, double sweeps) {
  return spread.variance > (0.18 + 1 / sweeps) * spread.mean * (1 - spread.mean) + 1e-9;
}

}  // namespace

template <class OnUpdate, class OnSweep>
void GibbsSampler::run(const SamplingComponent& component, const Proposal& proposal,
                       std::size_t chains, std::int64_t sweeps, const OnUpdate& on_update,
                       const OnSweep& on_sweep) {
  const ApproximateOptions& options = query_.options;
  Context& context = query_.context;
  const Reservation memory = context.reserve(
      1.0 * chains * component.variables.size() * sizeof(State), "the chains' states");
  const ComponentDraws starts = resample(query_, component, proposal,
                                         std::max(options.samples, smallest_starting_pool), chains)
                                    .draws;
  const std::uint64_t seed = component_seed(query_, component);
  std::atomic<std::size_t> unmoved_chains = 0;
  context.parallel_for(chains, [&](std::size_t chain, int worker) {
    if (!states_[worker]) {
      states_[worker] =
          std::make_unique<GibbsState>(query_.network(), query_.evidence, components_, context);
    }
    GibbsState& state = *states_[worker];
    state.load(component, starts[chain]);
    Random random(seed, chain + 1);
    bool moved = false;
    for (std::int64_t sweep = -options.burn_in; sweep < sweeps; ++sweep) {
      if ((sweep + options.burn_in) % sweeps_per_redraw == 0) {
        const double done = 1.0 * (sweep + options.burn_in) / (sweeps + options.burn_in);
        if (worker == 0) context.progress("Gibbs sampling", (chain + done) / chains);
        moved |= redraw(state, component, proposal, query_.batch(worker), random);
      }
      for (const VariableId id : component.variables) {
        const std::span<const double> conditional = state.conditional(id);
        if (sweep >= 0) on_update(chain, id, conditional);
        state.set(id, random.choose(conditional));
      }
      if (sweep >= 0) on_sweep(chain, sweep, state);
    }
    if (!moved) ++unmoved_chains;
  });
  if (2 * unmoved_chains > chains && may_trap(query_.network(), component)) {
    doubt("the Gibbs chains may be trapped by probabilities at or near zero");
  }
}

void GibbsSampler::doubt(const std::string& reason) {
  if (!query_.caveat.message.empty()) return;
  query_.caveat = {reason,
                   "The result and its standard errors may be far off. Use an exact method, or "
                   "raise the options samples and burn_in."};
}

ComponentEstimate GibbsSampler::estimate(const SamplingComponent& component,
                                         const Proposal& proposal) {
  const Network& network = query_.network();
  // The targets are in the order of the component's variables, so a sweep fills the cells in turn.
  std::size_t cells = 0;
  for (const VariableId id : component.targets) cells += network.states(id);
  const Reservation memory =
      query_.context.reserve((most_chains + 2.0) * cells * sizeof(double), "the chains' sums");
  std::vector sums(most_chains, std::vector<double>(cells));
  struct alignas(64) Cursor {
    std::size_t target = 0;
    std::size_t cell = 0;
  };
  std::vector<Cursor> cursors(most_chains);
  const std::int64_t sweeps = (query_.options.samples + most_chains - 1) / most_chains;
  const auto add = [&](std::size_t chain, VariableId id, std::span<const double> conditional) {
    auto& [target, cell] = cursors[chain];
    if (target == component.targets.size() || component.targets[target] != id) return;
    ++target;
    for (const double probability : conditional) sums[chain][cell++] += probability;
  };
  run(component, proposal, most_chains, sweeps, add,
      [&](std::size_t chain, auto&&...) { cursors[chain] = {}; });

  const double effective_size = slowest_effective_size(sums, sweeps);
  ComponentEstimate estimate;
  std::size_t cell = 0;
  for (const VariableId id : component.targets) {
    auto& probabilities = estimate.probabilities.emplace_back();
    auto& errors = estimate.std_errors.emplace_back();
    for (State state = 0; state < network.states(id); ++state, ++cell) {
      const ChainSpread spread = spread_between(sums, cell, sweeps);
      probabilities.push_back(spread.mean);
      errors.push_back(with_unseen_share(spread.variance / most_chains, effective_size));
      if (chains_disagree(spread, sweeps)) {
        doubt(fmt::format("the Gibbs chains disagree about {}", quote(network.variable(id).name)));
      }
    }
  }
  return estimate;
}

ComponentDraws GibbsSampler::draw(const SamplingComponent& component, const Proposal& proposal,
                                  std::size_t count) {
  ComponentDraws draws(count);
  const std::size_t chains = std::min(count, most_chains);
  const std::int64_t sweeps = (count + chains - 1) / chains * sweeps_per_redraw;
  run(
      component, proposal, chains, sweeps, [](auto&&...) {},
      [&](std::size_t chain, std::int64_t sweep, const GibbsState& state) {
        const std::size_t index = sweep / sweeps_per_redraw * chains + chain;
        if ((sweep + 1) % sweeps_per_redraw == 0 && index < count)
          draws[index] = state.states_of(component);
      });
  return draws;
}

void climb(GibbsState& state, const SamplingComponent& component) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const VariableId id : component.variables) {
      const std::span<const double> conditional = state.conditional(id);
      const auto best = std::ranges::max_element(conditional);
      // The margin keeps rounding from sending ties round in a circle.
      if (*best <= conditional[state.states()[id]] * (1 + 1e-9)) continue;
      state.set(id, static_cast<State>(best - conditional.begin()));
      changed = true;
    }
  }
}

}  // namespace bayes
