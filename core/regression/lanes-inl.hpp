// Shared by the kernels, which include it once for each instruction set.

#if defined(BAYES_REGRESSION_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BAYES_REGRESSION_LANES_INL
#undef BAYES_REGRESSION_LANES_INL
#else
#define BAYES_REGRESSION_LANES_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bayes::lanes::HWY_NAMESPACE {

/// Calls `kernel(tag)` with the widest vectors of floats that divide a `score_width` over 1.
template <class Kernel>
HWY_INLINE void with_vectors_dividing(int width, const Kernel& kernel) {
  namespace hn = hwy::HWY_NAMESPACE;
  if (width == 4) return kernel(hn::CappedTag<float, 4>());
  if (width == 8) return kernel(hn::CappedTag<float, 8>());
  kernel(hn::CappedTag<float, 16>());
}

}  // namespace bayes::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
