#include "factor/contraction.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factor/vector_contraction.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bayes::vector_contraction::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Doubles>;

// Loads may pass the end of a run, and of a table: the executor pads its arena for that.

template <bool Max, bool Broadcast>
HWY_INLINE Vector add_term(Vector total, const double* first, const double* second) {
  const Doubles tag;
  const Vector factor = Broadcast ? hn::Set(tag, *second) : hn::LoadU(tag, second);
  if constexpr (Max) return hn::Max(total, hn::Mul(hn::LoadU(tag, first), factor));
  return hn::MulAdd(hn::LoadU(tag, first), factor, total);
}

template <bool Max>
HWY_INLINE Vector combine(Vector first, Vector second) {
  return Max ? hn::Max(first, second) : hn::Add(first, second);
}

/// One vector of a run, reduced over the block's terms.
template <bool Max, bool Broadcast>
HWY_INLINE Vector reduce_terms(std::span<const ContractionBlock::Pair> terms, const double* first,
                               const double* second) {
  const Doubles tag;
  Vector even = add_term<Max, Broadcast>(hn::Zero(tag), first, second);
  Vector odd = hn::Zero(tag);
  std::size_t index = 1;
  for (; index + 1 < terms.size(); index += 2) {
    odd = add_term<Max, Broadcast>(odd, first + terms[index].first, second + terms[index].second);
    even = add_term<Max, Broadcast>(even, first + terms[index + 1].first,
                                    second + terms[index + 1].second);
  }
  if (index < terms.size()) {
    odd = add_term<Max, Broadcast>(odd, first + terms[index].first, second + terms[index].second);
  }
  return combine<Max>(even, odd);
}

template <bool Max, bool Broadcast>
void keep_runs(const ContractionBlock block, bool accumulate, double* output, const double* first,
               const double* second) {
  const Doubles tag;
  const std::size_t size = block.run.size;
  for (const auto cell : block.kept) {
    for (std::size_t at = 0; at < size; at += hn::Lanes(tag)) {
      Vector total = reduce_terms<Max, Broadcast>(block.reduced, first + cell.first + at,
                                                  second + cell.second + (Broadcast ? 0 : at));
      if (accumulate) total = combine<Max>(total, hn::LoadU(tag, output + at));
      if (at + hn::Lanes(tag) <= size) {
        hn::StoreU(total, tag, output + at);
      } else {
        hn::BlendedStore(total, hn::FirstN(tag, size - at), tag, output + at);
      }
    }
    output += size;
  }
}

template <bool Max, bool Broadcast>
void reduce_runs(const ContractionBlock block, bool accumulate, double* output, const double* first,
                 const double* second) {
  const Doubles tag;
  const std::size_t size = block.run.size;
  for (const auto cell : block.kept) {
    Vector total = hn::Zero(tag);
    for (std::size_t at = 0; at < size; at += hn::Lanes(tag)) {
      const Vector part = reduce_terms<Max, Broadcast>(block.reduced, first + cell.first + at,
                                                       second + cell.second + (Broadcast ? 0 : at));
      total = combine<Max>(total, hn::IfThenElseZero(hn::FirstN(tag, size - at), part));
    }
    total = Max ? hn::MaxOfLanes(tag, total) : hn::SumOfLanes(tag, total);
    if (accumulate) total = combine<Max>(total, hn::Set(tag, *output));
    *output++ = hn::GetLane(total);
  }
}

void run_block(const ContractionBlock& block, Reduction reduction, bool accumulate, double* output,
               const double* first, const double* second) {
  using Kernel = decltype(&keep_runs<false, false>);
  static constexpr Kernel kernels[2][2][2] = {
      {{reduce_runs<false, false>, reduce_runs<false, true>},
       {reduce_runs<true, false>, reduce_runs<true, true>}},
      {{keep_runs<false, false>, keep_runs<false, true>},
       {keep_runs<true, false>, keep_runs<true, true>}}};
  const Offsets& strides = block.run.strides;
  kernels[strides.output][reduction == Reduction::max][strides.second == 0](block, accumulate,
                                                                            output, first, second);
}

}  // namespace bayes::vector_contraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes {
namespace vector_contraction {
HWY_EXPORT(run_block);
}

void contract_runs(const ContractionBlock& block, Reduction reduction, bool accumulate,
                   double* output, const double* first, const double* second) {
  using namespace vector_contraction;  // NOLINT(google-build-using-namespace): for the macro.
  HWY_DYNAMIC_DISPATCH(run_block)(block, reduction, accumulate, output, first, second);
}

}  // namespace bayes
#endif
