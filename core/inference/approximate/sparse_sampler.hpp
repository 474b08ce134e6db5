#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/approximate/sampling_kernels.hpp"
#include "model/network.hpp"

namespace bayes {

/// Each sample's parent configuration, which may be past what `select_cpt_rows` can number.
PerSample<std::uint64_t> select_configurations(const Network& network, VariableId id,
                                               const SampleBatch& batch);

/// Draws from a sparse table, which must outlive it: a listed cell, or with the CPT row's spare
/// probability a state of the fallback.
class SparseSampler {
 public:
  SparseSampler(const SparseTable& table, Context& context);

  void draw(const PerSample<std::uint64_t>& configurations, std::uint64_t key,
            SampleBatch::Column drawn) const;

 private:
  const SparseTable* table_;
  Reservation memory_;
  /// `cumulative_thresholds`: of the fallback, and of each CPT row's cells followed by its spare.
  std::vector<std::int32_t> fallback_;
  std::vector<std::int32_t> cpt_rows_;
};

/// Each CPT row times `tilt`, scaled to 1, which is a sparse table again. A CPT row that the tilt
/// rules out altogether stays as it is. The caller has reserved its memory.
SparseTable tilt_sparse(SparseTable table, std::span<const double> tilt, Context& context);

}  // namespace bayes
