#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

namespace bayes {

/// A non-negative number with a double's precision that never underflows, so that a product of
/// thousands of probabilities is 0 only when one of them is. Sums cost far less than in logarithms.
class WideNumber {
 public:
  WideNumber() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a double.
  WideNumber(double value) : WideNumber(value, 0) {}

  bool is_zero() const { return mantissa_ == 0; }
  double to_double() const { return exponent_ == 0 ? mantissa_ : at_exponent(0); }
  /// `to_double`, but at least `floor` unless the number is 0.
  double at_least(double floor) const { return is_zero() ? 0 : std::max(to_double(), floor); }
  double log() const {
    return std::log(mantissa_) + static_cast<double>(exponent_ * step_bits) * std::numbers::ln2;
  }

  friend WideNumber operator*(WideNumber left, WideNumber right) {
    return {left.mantissa_ * right.mantissa_, left.exponent_ + right.exponent_};
  }
  /// `right` is not 0.
  friend WideNumber operator/(WideNumber left, WideNumber right) {
    return {left.mantissa_ / right.mantissa_, left.exponent_ - right.exponent_};
  }
  friend WideNumber operator+(WideNumber left, WideNumber right) {
    if (left.exponent_ == right.exponent_) [[likely]] {
      left.mantissa_ += right.mantissa_;
      return left;
    }
    if (left.is_zero() || right.is_zero()) return left.is_zero() ? right : left;
    const std::int64_t exponent = std::max(left.exponent_, right.exponent_);
    return {left.at_exponent(exponent) + right.at_exponent(exponent), exponent};
  }
  WideNumber& operator*=(WideNumber other) { return *this = *this * other; }
  WideNumber& operator+=(WideNumber other) { return *this = *this + other; }

 private:
  static constexpr int step_bits = 256;
  static constexpr double step = 0x1p256;

  WideNumber(double mantissa, std::int64_t exponent)
      : mantissa_(mantissa), exponent_(mantissa == 0 ? 0 : exponent) {
    for (; mantissa_ < 1 / step && mantissa_ > 0; --exponent_) mantissa_ *= step;
    for (; mantissa_ > step; ++exponent_) mantissa_ /= step;
  }

  double at_exponent(std::int64_t exponent) const {
    const auto steps = static_cast<int>(std::clamp<std::int64_t>(exponent_ - exponent, -8, 8));
    return std::ldexp(mantissa_, steps * step_bits);
  }

  /// The value is `mantissa_` * `step` ^ `exponent_`.
  double mantissa_ = 0;
  std::int64_t exponent_ = 0;
};

/// Scales the numbers to sum to 1. False, with nothing changed, when they are all 0.
inline bool normalize(std::span<WideNumber> numbers) {
  WideNumber total;
  for (const WideNumber number : numbers) total += number;
  if (total.is_zero()) return false;
  const WideNumber scale = WideNumber(1) / total;
  for (WideNumber& number : numbers) number *= scale;
  return true;
}

}  // namespace bayes
