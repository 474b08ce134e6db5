#include <algorithm>
#include <cmath>
#include <utility>

#include "parameters/missing/iteration.hpp"

// EM converges linearly, and slowly where much is missing. SQUAREM (Varadhan and Roland, 2008)
// extrapolates from three successive iterates x0, x1 and x2:
//
//     step = x1 - x0,    bend = x2 - x1 - step,    length = max(|step| / |bend|, 1)
//     x    = x0 + 2 length step + length^2 bend
//
// The norms weigh each CPT row by its counts and background. A leap that would lower the objective
// is discarded, and a plain EM step follows either way. The length has a cap, which grows when a
// leap at the cap succeeds, and shrinks when one fails.

namespace bayes {
namespace {

/// A leap leaves each root at least this share of its value in the third iterate.
constexpr double least_root_share = 0.01;

/// Three successive EM iterates. Extrapolation works on the square roots of their probabilities,
/// where distance is proportional to Hellinger distance and no cell can turn negative.
class Extrapolation {
 public:
  Extrapolation(const NetworkEstimate& estimate, const FitPoint& first, const FitPoint& second,
                std::span<const double> third)
      : estimate_(estimate), roots_(third.size()), steps_(third.size()), bends_(third.size()) {
    double step_norm = 0;
    double bend_norm = 0;
    estimate.for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
      double weight = 0;
      for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
        weight += second.counts[cell] + estimate.background()[cell];
      }
      for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
        const double middle = std::sqrt(second.parameters[cell]);
        roots_[cell] = std::sqrt(first.parameters[cell]);
        steps_[cell] = middle - roots_[cell];
        bends_[cell] = std::sqrt(third[cell]) - middle - steps_[cell];
        step_norm += weight * steps_[cell] * steps_[cell];
        bend_norm += weight * bends_[cell] * bends_[cell];
      }
    });
    length_ = bend_norm > 0 ? std::max(std::sqrt(step_norm / bend_norm), 1.0) : 1;
  }

  /// The length that would reach the limit if the iterates converged linearly; 1 gives the third.
  double length() const { return length_; }

  std::vector<double> at(double length) const {
    std::vector<double> cells(roots_.size());
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      const double root = roots_[cell] + length * (2 * steps_[cell] + length * bends_[cell]);
      // A cell that overshoots zero stops short of it, since EM could never raise it again.
      const double least = least_root_share * (roots_[cell] + 2 * steps_[cell] + bends_[cell]);
      cells[cell] = std::pow(std::max(root, least), 2);
    }
    return estimate_.normalized(std::move(cells));
  }

 private:
  const NetworkEstimate& estimate_;
  std::vector<double> roots_;
  std::vector<double> steps_;
  std::vector<double> bends_;
  double length_ = 1;
};

}  // namespace

bool has_settled(double before, double after, double tolerance) {
  return after - before <= tolerance * std::abs(after);
}

Iterated run_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                const IterationLimits& limits) {
  const Reservation memory =
      rows.context().reserve(10.0 * sizeof(double) * static_cast<double>(start.size()), "EM");
  Iterated result{rows.evaluate(estimate, std::move(start))};
  FitPoint& best = result.point;
  const auto evaluate = [&](std::vector<double> parameters) {
    rows.context().progress("EM", static_cast<double>(result.iterations++) / limits.iterations);
    return rows.evaluate(estimate, std::move(parameters));
  };
  const auto may_go_on = [&] {
    return !result.converged && result.iterations < limits.iterations &&
           std::isfinite(best.objective);
  };
  const auto step = [&] {
    FitPoint before = std::exchange(best, evaluate(estimate.maximize(best.counts)));
    result.converged =
        has_settled(before.objective, best.objective, limits.tolerance / single_step_strictness);
    return before;
  };

  // The first cap on a leap's length, and the factor by which the cap changes.
  constexpr double growth = 4;
  double longest = growth;
  while (may_go_on()) {
    const FitPoint first = step();
    if (!may_go_on()) break;
    const Extrapolation line(estimate, first, best, estimate.maximize(best.counts));
    const double length = std::min(line.length(), longest);
    FitPoint leap = evaluate(line.at(length));
    const bool gained = leap.objective >= best.objective;
    if (gained) best = std::move(leap);
    if (length == longest) longest = gained ? longest * growth : std::max(longest / growth, growth);
    if (may_go_on()) step();
    result.converged |= gained && has_settled(first.objective, best.objective, limits.tolerance);
  }
  return result;
}

Iterated run_hard_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                     const IterationLimits& limits) {
  Iterated result{rows.evaluate(estimate, std::move(start), Completion::likeliest)};
  FitPoint& point = result.point;
  while (!result.converged && result.iterations < limits.iterations) {
    rows.context().progress("hard EM",
                            static_cast<double>(result.iterations++) / limits.iterations);
    const double before = point.objective;
    point = rows.evaluate(estimate, estimate.maximize(point.counts), Completion::likeliest);
    result.converged = has_settled(before, point.objective, limits.tolerance);
  }
  point.parameters = estimate.maximize(point.counts);
  return result;
}

}  // namespace bayes
