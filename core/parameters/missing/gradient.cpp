#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <numeric>
#include <utility>

#include "parameters/missing/iteration.hpp"

// L-BFGS (Nocedal, 1980) on the logits, which need no constraints. One E step gives both the
// objective and its gradient, since the gradient of the observed values' log-likelihood is the
// expected gradient of the complete rows' (Fisher's identity). A step is shortened until it meets
// Armijo's condition.

namespace bayes {
namespace {

constexpr std::size_t remembered_steps = 8;
/// No logit moves further in one step.
constexpr double longest_move = 4;
/// A step must gain this share of what the gradient promises.
constexpr double sufficient_gain = 1e-4;
/// A step that gains less is divided by this.
constexpr double backtracking = 3;

using Vector = std::vector<double>;

double dot(const Vector& first, const Vector& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

void add_multiple(Vector& sum, double factor, const Vector& terms) {
  for (std::size_t cell = 0; cell < sum.size(); ++cell) sum[cell] += factor * terms[cell];
}

/// A step in the logits, and by how much the gradient fell along it.
struct Secant {
  Vector step;
  Vector fall;
  double curvature = 0;
};

/// The two-loop recursion. It starts from a diagonal curvature like that of complete rows: the
/// larger of a cell's n + b and what its probability predicts for that.
Vector ascent_direction(const NetworkEstimate& estimate, const FitPoint& point,
                        const Vector& gradient, const std::deque<Secant>& secants) {
  Vector direction = gradient;
  Vector shares(secants.size());
  for (std::size_t index = secants.size(); index-- > 0;) {
    shares[index] = dot(secants[index].step, direction) / secants[index].curvature;
    add_multiple(direction, -shares[index], secants[index].fall);
  }
  for (std::size_t cell = 0; cell < direction.size(); ++cell) {
    const double count = point.counts[cell] + estimate.background()[cell];
    const double curvature = std::max(count, count - gradient[cell]);
    direction[cell] = curvature > 0 ? direction[cell] / curvature : 0;
  }
  for (std::size_t index = 0; index < secants.size(); ++index) {
    const double back = dot(secants[index].fall, direction) / secants[index].curvature;
    add_multiple(direction, shares[index] - back, secants[index].step);
  }
  for (double& move : direction) move = std::clamp(move, -longest_move, longest_move);
  return direction;
}

Vector moved_by(const NetworkEstimate& estimate, Vector parameters, const Vector& step) {
  for (std::size_t cell = 0; cell < step.size(); ++cell) parameters[cell] *= std::exp(step[cell]);
  return estimate.normalized(std::move(parameters));
}

}  // namespace

std::vector<double> gradient_at(const NetworkEstimate& estimate, const FitPoint& point) {
  Vector gradient = point.counts;
  add_multiple(gradient, 1, estimate.background());
  estimate.for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
    const std::span cells(&gradient[cpt_row], states);
    const double total = std::accumulate(cells.begin(), cells.end(), 0.0);
    for (std::size_t state = 0; state < states; ++state) {
      cells[state] -= total * point.parameters[cpt_row + state];
    }
  });
  return gradient;
}

Iterated run_gradient(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                      const IterationLimits& limits) {
  const Reservation memory = rows.context().reserve(
      static_cast<double>((2 * remembered_steps + 8) * sizeof(double) * start.size()),
      "gradient ascent");
  Iterated result{rows.evaluate(estimate, std::move(start))};
  FitPoint& best = result.point;
  Vector gradient = gradient_at(estimate, best);
  std::deque<Secant> secants;
  Vector step = ascent_direction(estimate, best, gradient, secants);

  while (!result.converged && result.iterations < limits.iterations) {
    rows.context().progress("gradient ascent",
                            static_cast<double>(result.iterations++) / limits.iterations);
    const double promise = dot(gradient, step);
    FitPoint next = rows.evaluate(estimate, moved_by(estimate, best.parameters, step));
    result.converged = has_settled(best.objective - promise, best.objective,
                                   limits.tolerance / single_step_strictness);
    if (!(next.objective >= best.objective + sufficient_gain * promise)) {
      for (double& move : step) move /= backtracking;
      continue;
    }
    best = std::move(next);

    Secant secant{std::move(step), std::exchange(gradient, gradient_at(estimate, best))};
    add_multiple(secant.fall, -1, gradient);
    secant.curvature = dot(secant.step, secant.fall);
    if (secant.curvature > 0) secants.push_back(std::move(secant));
    if (secants.size() > remembered_steps) secants.pop_front();
    step = ascent_direction(estimate, best, gradient, secants);
    if (dot(gradient, step) > 0) continue;
    secants.clear();
    step = ascent_direction(estimate, best, gradient, secants);
  }
  return result;
}

}  // namespace bayes
