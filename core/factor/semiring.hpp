#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace bayes {

/// Whether tables hold probabilities or their logarithms, which are slower and cannot underflow.
enum class Scale : std::uint8_t { linear, logarithmic };

/// How a variable is eliminated.
enum class Reduction : std::uint8_t { sum, max };

inline constexpr double log_zero = -std::numeric_limits<double>::infinity();

inline double log_add(double first, double second) {
  const double high = std::max(first, second);
  const double low = std::min(first, second);
  return low == log_zero ? high : high + std::log1p(std::exp(low - high));
}

template <Scale scale, Reduction reduction>
struct Semiring {
  static constexpr bool linear = scale == Scale::linear;
  static constexpr bool maximises = reduction == Reduction::max;
  static constexpr double zero = linear ? 0 : log_zero;

  static double times(double first, double second) {
    return linear ? first * second : first + second;
  }
  static double plus(double first, double second) {
    if (maximises) return std::max(first, second);
    return linear ? first + second : log_add(first, second);
  }
};

using SumProduct = Semiring<Scale::linear, Reduction::sum>;

/// Calls `body` with a value of the chosen `Semiring` type.
template <class Body>
void with_semiring(Scale scale, Reduction reduction, Body body) {
  if (scale == Scale::linear) {
    if (reduction == Reduction::sum) return body(SumProduct{});
    return body(Semiring<Scale::linear, Reduction::max>{});
  }
  if (reduction == Reduction::sum) return body(Semiring<Scale::logarithmic, Reduction::sum>{});
  return body(Semiring<Scale::logarithmic, Reduction::max>{});
}

/// A product of any number of probabilities, which takes a logarithm only when it must.
class LogProduct {
 public:
  void multiply(double probability) {
    const double product = product_ * probability;
    if (product > smallest_product) {
      product_ = product;
    } else {
      logarithm_ += std::log(product_) + std::log(probability);
      product_ = 1;
    }
  }
  void add_log(double logarithm) { logarithm_ += logarithm; }

  bool is_zero() const { return logarithm_ == log_zero; }
  double log() const { return logarithm_ + std::log(product_); }

 private:
  /// A little above the range in which a double loses digits.
  static constexpr double smallest_product = 1e-300;

  double product_ = 1;
  double logarithm_ = 0;
};

}  // namespace bayes
