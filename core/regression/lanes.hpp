#pragma once

#include <cstddef>
#include <span>
#include <vector>

// How rows of floats are laid out for vector code.

namespace bayes {

/// The floats that a row's scores take. Several outputs are padded to whole vectors, with at least
/// one lane to spare.
constexpr int score_width(int outputs) {
  if (outputs == 1) return 1;
  if (outputs < 8) return outputs < 4 ? 4 : 8;
  return (outputs / 16 + 1) * 16;
}

/// The floats that a row's derivatives take: its gradients first, and its curvature last.
constexpr int derivative_width(int outputs) {
  return outputs == 1 ? 2 : score_width(outputs);
}

/// Lists of rows, and of trees, are padded to a multiple of this, so that no loop has a tail.
inline constexpr std::size_t lane_multiple = 64;

constexpr std::size_t padded(std::size_t count) {
  return (count + lane_multiple - 1) / lane_multiple * lane_multiple;
}

/// Numbers by item and output, padded to a `score_width` and multiplied by `scale`.
template <class Number, class Lane = float>
std::vector<Lane> in_lanes(std::span<const Number> numbers, int outputs, double scale = 1) {
  const std::size_t width = score_width(outputs);
  std::vector<Lane> lanes(numbers.size() / outputs * width);
  for (std::size_t item = 0, index = 0; index < numbers.size(); ++item) {
    for (int output = 0; output < outputs; ++output)
      lanes[item * width + output] = static_cast<Lane>(scale * numbers[index++]);
  }
  return lanes;
}

}  // namespace bayes
