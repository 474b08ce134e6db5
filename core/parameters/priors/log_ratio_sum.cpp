#include "parameters/priors/log_ratio_sum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parameters/priors/log_ratio_sum.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bayes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

double sum_log_ratios(const LogRatioSum& terms, double x) {
  const hn::CappedTag<double, LogRatioSum::padding> tag;
  const auto at = hn::Set(tag, x);
  auto sum = hn::Zero(tag);
  for (std::size_t term = 0; term < terms.weights.size(); term += hn::Lanes(tag)) {
    const auto top =
        hn::MulAdd(at, hn::LoadU(tag, &terms.top_slopes[term]), hn::LoadU(tag, &terms.tops[term]));
    const auto bottom = hn::MulAdd(at, hn::LoadU(tag, &terms.bottom_slopes[term]),
                                   hn::LoadU(tag, &terms.bottoms[term]));
    sum = hn::MulAdd(hn::LoadU(tag, &terms.weights[term]), hn::Log(tag, hn::Div(top, bottom)), sum);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

}  // namespace bayes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes {

HWY_EXPORT(sum_log_ratios);

LogRatioSum::LogRatioSum(std::size_t terms)
    : weights((terms + padding - 1) / padding * padding),
      tops(weights.size(), 1),
      top_slopes(weights.size()),
      bottoms(weights.size(), 1),
      bottom_slopes(weights.size()) {}

double LogRatioSum::at(double x) const {
  return HWY_DYNAMIC_DISPATCH(sum_log_ratios)(*this, x);
}

}  // namespace bayes
#endif
