#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "inference/approximate/belief_propagation.hpp"
#include "inference/approximate/forward_sampler.hpp"
#include "inference/approximate/sampling_components.hpp"
#include "inference/approximate/sampling_kernels.hpp"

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

/// The distribution from which a component's samples are drawn, and their importance weights.
///
/// Logic sampling draws every variable from its prior and gives weight 1 or 0. Likelihood weighting
/// holds the observed variables. With a guide this is EPIS-BN (Yuan and Druzdzel): each CPT row is
/// also tilted by the variable's lambda, and small probabilities are raised to thicken the tails.
/// One sample in eight then ignores the tilt (Hesterberg's defensive mixture), which bounds the
/// weights where the guide is wrong.
class Proposal {
 public:
  Proposal(const SamplingQuery& query, const SamplingComponent& component);

  /// Draws the `number`th batch. With `first_sample`, a state per variable of the network, the
  /// first sample is that one instead, and only weighed. Any thread.
  void draw(std::uint64_t number, SampleBatch& batch, PerSample<double>& log_weights,
            std::span<const State> first_sample = {}) const;

 private:
  enum class Treatment : std::uint8_t {
    drawn,
    tested,
    held,
    tilted,
    held_noisy,
    tilted_noisy,
    held_sparse,
    tilted_sparse,
    held_any
  };
  struct TiltedSparse {
    TiltedSparse(const SparseTable& prior, std::span<const double> tilt, Context& context);

    Reservation memory;
    SparseTable table;
    SparseSampler sampler;
  };
  struct Step {
    VariableId id;
    Treatment treatment = Treatment::drawn;
    /// Tested: per state, thresholds for keeping the sample or not. Tilted: per CPT row, the tilted
    /// one and then the prior.
    std::vector<std::int32_t> thresholds{};
    /// Tested: for kept and rejected. Held: per CPT row. Else per state, or empty without evidence.
    std::vector<double> log_weights{};
    /// Per state; for a noisy node, per rank.
    std::vector<double> tilt{};
    /// The least probability of a possible state after tilting.
    double cutoff = 0;
    /// Tilted: per cell, the tilted probability over the prior one.
    std::vector<double> log_ratios{};
    std::unique_ptr<TiltedSparse> sparse{};
  };

  /// One batch in the making.
  struct Round {
    SampleBatch& batch;
    PerSample<double>& log_weights;
    std::span<const State> first_sample;
    /// 1 for a sample that ignores the tilt.
    PerSample<std::int32_t> defensive{};
    PerSample<double> log_ratios{};

    void impose_first_sample(VariableId id) const {
      if (!first_sample.empty()) batch.column(id)[0] = first_sample[id];
    }
  };

  Step plan_test(VariableId id) const;
  Step plan_held(VariableId id) const;
  Step plan_drawn(VariableId id, std::size_t component_size) const;
  std::vector<double> tilt_of(VariableId id) const;
  void tilt_cpt_rows(Step& step, std::span<const double> cpt_rows) const;

  void run(const Step& step, std::uint64_t key, Round& round) const;
  void run_tilted(const Step& step, std::uint64_t key, Round& round) const;
  void run_held_noisy(const Step& step, Round& round) const;
  void run_tilted_noisy(const Step& step, std::uint64_t key, Round& round) const;
  void run_held_sparse(const Step& step, Round& round) const;
  void run_tilted_sparse(const Step& step, std::uint64_t key, Round& round) const;

  const SamplingQuery& query_;
  const Network& network_;
  Reservation memory_;
  std::vector<Step> steps_;
  std::uint64_t seed_;
  bool tilted_ = false;
};

/// Seeds a component's own choices, independently of the other components and of the batches.
std::uint64_t component_seed(const SamplingQuery& query, const SamplingComponent& component);

}  // namespace bayes
