#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inference/approximate/gibbs_state.hpp"
#include "inference/approximate/sampling_proposal.hpp"

namespace bayes {

/// Gibbs sampling in several independent chains.
///
/// Changing one variable at a time cannot cross states of probability 0. So the chains start from
/// importance samples, and every few sweeps each also redraws all variables at once, choosing by
/// weight between its own state and a fresh batch (iterated sampling-importance-resampling). That
/// keeps the posterior and can reach all of it. Chains that still seem stuck give the query a
/// caveat.
class GibbsSampler {
 public:
  GibbsSampler(SamplingQuery& query, const std::vector<SamplingComponent>& components)
      : query_(query), components_(components), states_(query.context.threads()) {}

  /// Rao-Blackwellised, with errors from the spread between the chains.
  ComponentEstimate estimate(const SamplingComponent& component, const Proposal& proposal);
  ComponentDraws draw(const SamplingComponent& component, const Proposal& proposal,
                      std::size_t count);

 private:
  /// Runs `chains` chains for the burn-in and `sweeps` more, calling `on_update(chain, variable,
  /// conditional)` and `on_sweep(chain, sweep, state)` during the latter.
  template <class OnUpdate, class OnSweep>
  void run(const SamplingComponent& component, const Proposal& proposal, std::size_t chains,
           std::int64_t sweeps, const OnUpdate& on_update, const OnSweep& on_sweep);

  void doubt(const std::string& reason);

  SamplingQuery& query_;
  const std::vector<SamplingComponent>& components_;
  /// One per worker, made on first use.
  std::vector<std::unique_ptr<GibbsState>> states_;
};

/// Changes one variable at a time to its likeliest state, until none gains.
void climb(GibbsState& state, const SamplingComponent& component);

}  // namespace bayes
