#include "regression/training/loss.hpp"

#include <algorithm>

#include "regression/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regression/training/loss.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "regression/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bayes::losses::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using lanes::HWY_NAMESPACE::with_vectors_dividing;
using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;

/// Scores count up to this size, so that their exponentials and the squares of those fit a float.
constexpr float farthest_score = 30;
constexpr float least_positive = 1e-30F;

HWY_INLINE Vector bounded(Vector scores) {
  return hn::Min(hn::Max(scores, hn::Set(Floats(), -farthest_score)),
                 hn::Set(Floats(), farthest_score));
}

HWY_INLINE Vector logarithm(Vector values) {
  return hn::Log(Floats(), hn::Max(values, hn::Set(Floats(), least_positive)));
}

/// With a log link the curvature is the mean of the observed and the expected one, which keeps a
/// Newton step within 2 however far off a row is.
template <Loss Kind>
double one_output(const ScoredRows& rows, bool wants_loss, float* derivatives, float* sizes) {
  const Floats tag;
  const Vector one = hn::Set(tag, 1);
  const Vector half = hn::Set(tag, 0.5F);
  Vector total = hn::Zero(tag);
  for (std::size_t row = 0; row < rows.count; row += hn::Lanes(tag)) {
    const Vector raw = hn::LoadU(tag, rows.scores + row);
    const Vector score = Kind == Loss::squared ? raw : bounded(raw);
    const Vector target = hn::LoadU(tag, rows.targets + row);
    Vector gradient = hn::Sub(score, target);
    Vector curvature = one;
    Vector loss = hn::Zero(tag);
    if constexpr (Kind == Loss::squared) {
      loss = hn::Mul(half, hn::Mul(gradient, gradient));
    } else if constexpr (Kind == Loss::poisson) {
      const Vector mean = hn::Exp(tag, score);
      gradient = hn::Sub(mean, target);
      curvature = hn::Mul(half, hn::Add(mean, target));
      if (wants_loss) loss = hn::NegMulAdd(target, hn::Sub(score, logarithm(target)), gradient);
    } else if constexpr (Kind == Loss::gamma) {
      const Vector ratio = hn::Mul(target, hn::Exp(tag, hn::Neg(score)));
      gradient = hn::Sub(one, ratio);
      curvature = hn::Mul(half, hn::Add(one, ratio));
      if (wants_loss) loss = hn::Neg(hn::Add(gradient, logarithm(ratio)));
    } else {
      // In terms of the margin, so that a small chance of error keeps its digits.
      const Vector sign = hn::NegMulAdd(hn::Set(tag, 2), target, one);
      const Vector odds = hn::Exp(tag, hn::Mul(sign, score));
      const Vector right = hn::Div(one, hn::Add(one, odds));
      const Vector wrong = hn::Mul(odds, right);
      gradient = hn::Mul(sign, wrong);
      curvature = hn::Mul(right, wrong);
      if (wants_loss) loss = hn::Neg(logarithm(right));
    }
    const Vector weight = hn::LoadU(tag, rows.weights + row);
    gradient = hn::Mul(gradient, weight);
    hn::StoreInterleaved2(gradient, hn::Mul(curvature, weight), tag, derivatives + 2 * row);
    if (sizes != nullptr) hn::StoreU(hn::Abs(gradient), tag, sizes + row);
    total = hn::MulAdd(loss, weight, total);
  }
  return wants_loss ? hn::GetLane(hn::SumOfLanes(tag, total)) : 0;
}

/// The classes share one curvature, the trace of the Hessian.
double softmax(int outputs, const ScoredRows& rows, bool wants_loss, float* derivatives,
               float* sizes) {
  const std::size_t width = score_width(outputs);
  alignas(64) float is_class[score_width(max_regression_classes)] = {};
  std::fill_n(is_class, outputs, 1.0F);
  Vector total = hn::Zero(Floats());
  for (std::size_t first = 0; first < rows.count; first += lane_multiple) {
    float* block = derivatives + first * width;
    for (std::size_t at = 0; at < lane_multiple * width; at += hn::Lanes(Floats())) {
      const Vector scores = bounded(hn::LoadU(Floats(), rows.scores + first * width + at));
      hn::StoreU(hn::Exp(Floats(), scores), Floats(), block + at);
    }
    alignas(64) float chances[lane_multiple];
    with_vectors_dividing(static_cast<int>(width), [&](auto tag) HWY_ATTR {
      for (std::size_t row = 0; row < lane_multiple; ++row) {
        float* cell = block + row * width;
        const auto truth = static_cast<std::size_t>(rows.targets[first + row]);
        const float weight = rows.weights[first + row];
        auto sum = hn::Zero(tag);
        auto squares = hn::Zero(tag);
        for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
          const auto odds = hn::Mul(hn::LoadU(tag, cell + at), hn::Load(tag, is_class + at));
          sum = hn::Add(sum, odds);
          squares = hn::MulAdd(odds, odds, squares);
        }
        const float scale = 1 / hn::GetLane(hn::SumOfLanes(tag, sum));
        chances[row] = std::min(cell[truth] * scale, 1.0F);
        for (std::size_t at = 0; at < width; at += hn::Lanes(tag)) {
          const auto odds = hn::Mul(hn::LoadU(tag, cell + at), hn::Load(tag, is_class + at));
          hn::StoreU(hn::Mul(odds, hn::Set(tag, scale * weight)), tag, cell + at);
        }
        cell[truth] = weight * (chances[row] - 1);
        const float purity = hn::GetLane(hn::SumOfLanes(tag, squares)) * scale * scale;
        cell[width - 1] = weight * std::max(1 - purity, 0.0F);
        if (sizes != nullptr) sizes[first + row] = weight * (1 - chances[row]);
      }
    });
    for (std::size_t row = 0; wants_loss && row < lane_multiple; row += hn::Lanes(Floats())) {
      total = hn::NegMulAdd(logarithm(hn::Load(Floats(), chances + row)),
                            hn::LoadU(Floats(), rows.weights + first + row), total);
    }
  }
  return hn::GetLane(hn::SumOfLanes(Floats(), total));
}

double differentiate(Loss loss, int outputs, const ScoredRows& rows, bool wants_loss,
                     float* derivatives, float* sizes) {
  switch (loss) {
    case Loss::squared:
      return one_output<Loss::squared>(rows, wants_loss, derivatives, sizes);
    case Loss::poisson:
      return one_output<Loss::poisson>(rows, wants_loss, derivatives, sizes);
    case Loss::gamma:
      return one_output<Loss::gamma>(rows, wants_loss, derivatives, sizes);
    case Loss::logistic:
      return one_output<Loss::logistic>(rows, wants_loss, derivatives, sizes);
    case Loss::softmax:
      break;
  }
  return softmax(outputs, rows, wants_loss, derivatives, sizes);
}

}  // namespace bayes::losses::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bayes {
namespace losses {

HWY_EXPORT(differentiate);

double dispatch(Loss loss, int outputs, const ScoredRows& rows, bool wants_loss, float* derivatives,
                float* sizes) {
  return HWY_DYNAMIC_DISPATCH(differentiate)(loss, outputs, rows, wants_loss, derivatives, sizes);
}

}  // namespace losses

double differentiate(Loss loss, int outputs, const ScoredRows& rows, bool wants_loss,
                     float* derivatives, float* sizes) {
  return losses::dispatch(loss, outputs, rows, wants_loss, derivatives, sizes);
}

}  // namespace bayes
#endif
