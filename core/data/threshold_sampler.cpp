#include "data/threshold_sampler.hpp"

#include <bit>
#include <cmath>
#include <vector>

namespace bayes {

void SamplingRate::add(double weight, double items) {
  Magnitude& magnitude = magnitudes_[std::ilogb(weight)];
  magnitude.items += items;
  magnitude.weight += weight * items;
}

double SamplingRate::for_size(double size) const {
  std::vector<double> weight_up_to;
  for (const auto& entry : magnitudes_) {
    weight_up_to.push_back((weight_up_to.empty() ? 0 : weight_up_to.back()) + entry.second.weight);
  }
  // Items whose chance would reach 1 are certain to be drawn. Take them out, heaviest first, and
  // find the rate for the rest.
  for (auto entry = magnitudes_.rbegin(); weight_up_to.size() > 1; ++entry) {
    const auto [items, weight] = entry->second;
    if (items >= size || size * weight < items * weight_up_to.back()) break;
    size -= items;
    weight_up_to.pop_back();
  }
  // Rounded, so that the order of the sums leaves no trace.
  int exponent = 0;
  const auto fraction = static_cast<float>(std::frexp(size / weight_up_to.back(), &exponent));
  return std::ldexp(double{fraction}, exponent);
}

// The seed depends on the threshold, so that thinning a sample again draws other numbers.
ThresholdSampler::ThresholdSampler(const SamplingRate& rate, double size)
    : threshold_(1 / rate.for_size(size)),
      random_(std::bit_cast<std::uint64_t>(threshold_), static_cast<std::uint64_t>(size)) {}

}  // namespace bayes
