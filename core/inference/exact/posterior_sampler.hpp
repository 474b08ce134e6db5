#pragma once

#include <memory>
#include <span>

#include "base/random.hpp"
#include "inference/compiled_network.hpp"
#include "model/evidence.hpp"

namespace bayes {

/// Independent, exact draws given evidence.
class PosteriorSampler {
 public:
  /// Throws like a query of `ExactInference`.
  PosteriorSampler(CompiledNetwork compiled, const Evidence& evidence, Context& context);
  ~PosteriorSampler();

  /// One state per variable of the network, valid until the next draw.
  std::span<const State> draw(Random& random);

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace bayes
