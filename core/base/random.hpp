#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace bayes {

/// SplitMix64's finaliser: a bijection in which every input bit affects every output bit.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The same on every platform and in every release.
std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0);

/// SplitMix64. Give each task its own `stream`, so that results do not depend on the thread count.
/// Use Boost.Random's distributions with it: the standard ones differ between libraries.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + increment) + stream)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() { return scramble(state_ += increment); }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

  /// Uniform on 0 .. `bound` - 1.
  template <class Integer>
  Integer below(Integer bound) {
    return static_cast<Integer>((static_cast<__uint128_t>((*this)()) * bound) >> 64);
  }

  /// An index drawn in proportion to `weights`, which sum to `total` > 0; never one of weight 0.
  template <class Weights>
  int choose(const Weights& weights, double total = 1) {
    double remaining = uniform() * total;
    // In a long list, skipping four at a time keeps each subtraction from waiting on the last. The
    // margin leaves some weight to the loop below, whatever the rounding.
    constexpr std::size_t long_list = 32;
    const double margin = 1e-9 * total;
    std::size_t index = 0;
    for (double unseen = total; index + long_list <= weights.size(); index += 4) {
      const double sum =
          (weights[index] + weights[index + 1]) + (weights[index + 2] + weights[index + 3]);
      if (sum > remaining || (unseen -= sum) < margin) break;
      remaining -= sum;
    }
    int chosen = 0;
    for (; index < weights.size() && remaining >= 0; ++index) {
      if (weights[index] > 0) chosen = static_cast<int>(index);
      remaining -= weights[index];
    }
    return chosen;
  }

  template <class Items>
  void shuffle(Items& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

}  // namespace bayes
