#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/approximate/sample_batch.hpp"
#include "inference/approximate/sparse_sampler.hpp"
#include "model/network.hpp"

namespace bayes {

/// Draws from a network without evidence, a batch at a time. The network must outlive the sampler.
class ForwardSampler {
 public:
  ForwardSampler(const Network& network, Context& context);

  /// Fills `batch` with the `number`th batch of the sequence that `seed` selects. Any thread.
  void draw(std::uint64_t seed, std::uint64_t number, SampleBatch& batch, Context& context) const;

  const Network& network() const { return *network_; }
  /// The `cumulative_thresholds` of a table's CPT rows or a decision graph's leaves, else empty.
  std::span<const std::int32_t> thresholds(VariableId id) const { return thresholds_[id]; }
  /// Selects a variable's random numbers in one batch. It goes by the variable's name, so that
  /// draws do not depend on the order of the variables.
  std::uint64_t key(VariableId id, std::uint64_t seed, std::uint64_t number) const;

  /// Draws one column given its parents' columns.
  void draw_variable(VariableId id, std::uint64_t key, SampleBatch& batch, Context& context) const;

 private:
  const Network* network_;
  Reservation memory_;
  std::vector<std::vector<std::int32_t>> thresholds_;
  std::map<VariableId, SparseSampler> sparse_;
  std::vector<std::uint64_t> name_hashes_;
};

}  // namespace bayes
