#pragma once

#include <algorithm>
#include <map>

#include "base/random.hpp"

// Threshold sampling (Duffield, Lund and Thorup, 2005): an item of weight w is drawn with the
// chance min(1, rate w), and then weighs max(w, 1 / rate). Sums keep their expectation, and no
// heavy item is missed.

namespace bayes {

/// Finds the rate at which a sample has a wanted size, from the weights by order of magnitude.
class SamplingRate {
 public:
  void add(double weight, double items = 1);
  /// The rate for an expected `size` items, which is fewer than have been added.
  double for_size(double size) const;

 private:
  struct Magnitude {
    double items = 0;
    double weight = 0;
  };

  std::map<int, Magnitude> magnitudes_;
};

class ThresholdSampler {
 public:
  ThresholdSampler(const SamplingRate& rate, double size);

  double threshold() const { return threshold_; }
  /// What the next item weighs in the sample, or 0.
  double draw(double weight) {
    return random_.uniform() * threshold_ < weight ? std::max(weight, threshold_) : 0;
  }

 private:
  double threshold_;
  Random random_;
};

}  // namespace bayes
