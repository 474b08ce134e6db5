#include "inference/approximate/approximate.hpp"

namespace bayes {

ApproximateOptions read_approximate_options(Approximation method, Options& options,
                                            std::int64_t default_samples) {
  constexpr std::int64_t most_samples = 10'000'000'000;
  constexpr std::int64_t most_rounds = 1'000'000;
  constexpr std::int64_t largest_exact_integer = std::int64_t{1} << 53;

  ApproximateOptions read{.method = method};
  read.seed = options.integer("seed", -largest_exact_integer, largest_exact_integer).value_or(0);
  if (method == Approximation::loopy) {
    read.max_iterations = static_cast<int>(
        options.integer("max_iterations", 1, most_rounds).value_or(read.max_iterations));
    read.tolerance = options.number("tolerance", 0, 1).value_or(read.tolerance);
    read.damping = options.number("damping", 0, 0.99).value_or(read.damping);
    return read;
  }
  if (method == Approximation::gibbs) {
    read.samples /= 10;
    read.burn_in = options.integer("burn_in", 0, most_rounds).value_or(read.burn_in);
  }
  if (default_samples > 0) read.samples = default_samples;
  read.samples = options.integer("samples", 1, most_samples).value_or(read.samples);
  return read;
}

}  // namespace bayes
