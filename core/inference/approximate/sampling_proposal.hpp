#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inference/approximate/belief_propagation.hpp"
#include "inference/approximate/sampling_kernels.hpp"
#include "inference/approximate/sampling_parts.hpp"
#include "inference/forward_sampler.hpp"

namespace bayes {

/// What the samplers of one query share.
struct SamplingQuery {
  const ForwardSampler& sampler;
  const LocalEvidence& evidence;
  const ApproximateOptions& options;
  /// Loopy propagation's view of the evidence, for the methods that it guides; else null.
  const BeliefMessages* guide;
  Context& context;
  /// One per worker, made on first use, with the observed variables' columns filled.
  std::vector<std::unique_ptr<SampleBatch>> batches{};
  /// The first one found.
  Caveat caveat{};

  const Network& network() const { return sampler.network(); }
  SampleBatch& batch(int worker);
};

/// The distribution from which a part's samples are drawn, and their importance weights.
///
/// Logic sampling draws every variable from its prior and gives weight 1 or 0. Likelihood weighting
/// holds the observed variables. With a guide this is EPIS-BN (Yuan and Druzdzel): each row is also
/// tilted by the variable's lambda, and small probabilities are raised to thicken the tails.
class Proposal {
 public:
  Proposal(const SamplingQuery& query, const SamplingPart& part);

  /// Draws the `number`th batch. With `first_sample`, a state per variable of the network, the
  /// first sample is that one instead, and only weighed. Any thread.
  void draw(std::uint64_t number, SampleBatch& batch, PerSample<double>& log_weights,
            std::span<const State> first_sample = {}) const;

 private:
  enum class Role : std::uint8_t {
    drawn,   ///< From its prior; `log_weights` is per state, or empty.
    tested,  ///< From its prior; `thresholds` has a row per state for keeping the sample or not.
    held,    ///< Observed; `log_weights` is per row.
    tilted,  ///< From `thresholds`; `log_weights` is per cell.
    held_noisy,
    tilted_noisy,  ///< By `tilt`, which is per rank like `log_weights`.
  };
  struct Step {
    VariableId id;
    Role role = Role::drawn;
    std::vector<std::int32_t> thresholds{};
    std::vector<double> log_weights{};
    std::vector<double> tilt{};
    /// The least probability of a possible state after tilting.
    double cutoff = 0;
  };

  Step plan_test(VariableId id) const;
  Step plan_held(VariableId id) const;
  Step plan_drawn(VariableId id, std::size_t part_size) const;
  std::vector<double> tilt_of(VariableId id) const;
  void tilt_rows(Step& step, std::span<const double> rows) const;

  /// One batch in the making.
  struct Round {
    SampleBatch& batch;
    PerSample<double>& log_weights;
    std::span<const State> first_sample;

    void impose_first_sample(VariableId id) const {
      if (!first_sample.empty()) batch.column(id)[0] = first_sample[id];
    }
  };
  void run(const Step& step, std::uint64_t key, const Round& round) const;
  void run_held_noisy(const Step& step, const Round& round) const;
  void run_tilted_noisy(const Step& step, std::uint64_t key, const Round& round) const;

  const SamplingQuery& query_;
  const Network& network_;
  Reservation memory_;
  std::vector<Step> steps_;
};

}  // namespace bayes
