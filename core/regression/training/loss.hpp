#pragma once

#include <cstddef>
#include <cstdint>

#include "regression/regression.hpp"

namespace bayes {

/// Half the deviance of a target y at a score z. Under `poisson` and `gamma` the mean is e^z.
enum class Loss : std::uint8_t {
  squared,   ///< (z - y)^2 / 2
  poisson,   ///< e^z - y - y (z - ln y)
  gamma,     ///< y / e^z - 1 + z - ln y
  logistic,  ///< ln(1 + e^z) - y z
  softmax,   ///< ln(sum of e^z) - z[y]
};

/// That of a regression's first part.
inline Loss plain_loss(const Regression& regression) {
  if (regression.classes.empty()) return Loss::squared;
  return regression.outputs() == 1 ? Loss::logistic : Loss::softmax;
}

/// Rows as lanes.hpp lays them out; `count` is padded, with rows of weight 0.
struct ScoredRows {
  const float* scores;
  const float* targets;
  const float* weights;
  std::size_t count;
};

/// Writes each row's weighted derivatives. Returns the weighted loss if `wants_loss`, and else 0.
/// `sizes`, unless null, gets how far each row is from being fitted.
double differentiate(Loss loss, int outputs, const ScoredRows& rows, bool wants_loss,
                     float* derivatives, float* sizes = nullptr);

}  // namespace bayes
