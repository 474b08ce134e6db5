#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <boost/random/gamma_distribution.hpp>

#include "base/random.hpp"
#include "parameters/missing/iteration.hpp"

// Two Markov chains that draw the NULLs given the parameters. Stochastic EM (Celeux and Diebolt,
// 1985) then takes the M step. Gibbs sampling, or data augmentation (Tanner and Wong, 1987), draws
// each CPT row from its posterior Dirichlet(n + b) instead.
//
// The summary is Rao-Blackwellised: it averages that Dirichlet's moments over the sweeps. With t as
// the CPT row's sum of n + b, those are
//
//     E[p] = (n + b) / t,    E[p^2] = E[p] (E[p] + (1 - E[p]) / (t + 1))

namespace bayes {
namespace {

/// The first of this many equal stretches of a chain is burn-in, and is discarded.
constexpr int burn_in_divisor = 4;
/// A shorter half of a trace says too little of its own noise.
constexpr std::size_t fewest_half_sweeps = 5;
/// The means of the halves may differ by this many standard deviations of the later half, and by
/// this share of its mean, which is for rounding in a constant trace.
constexpr double stationary_deviations = 1.5;
constexpr double stationary_rounding = 1e-9;

/// Draws each CPT row from its Dirichlet posterior, given the counts of the completed rows.
std::vector<double> draw_parameters(const NetworkEstimate& estimate, std::vector<double> cells,
                                    Random& random) {
  // A gamma variate of a small shape can underflow, which would make possible rows impossible.
  constexpr double least_draw = 1e-30;
  estimate.for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
    for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
      const double shape = cells[cell] + estimate.background()[cell];
      if (shape <= 0) continue;
      cells[cell] = std::max(boost::random::gamma_distribution(shape)(random), least_draw);
    }
  });
  return estimate.normalized(std::move(cells));
}

/// Whether the two halves of a trace differ by no more than its own noise explains.
bool is_stationary(std::span<const double> trace) {
  const std::size_t half = trace.size() / 2;
  if (half < fewest_half_sweeps) return false;
  const auto mean_of = [](std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  const double late = mean_of(trace.last(half));
  double squares = 0;
  for (const double value : trace.last(half)) squares += (value - late) * (value - late);
  const double spread = std::sqrt(squares / static_cast<double>(half));
  return std::abs(late - mean_of(trace.first(half))) <=
         stationary_deviations * spread + stationary_rounding * std::abs(late);
}

/// Running sums over the kept sweeps of a chain.
class ChainSummary {
 public:
  explicit ChainSummary(const NetworkEstimate& estimate)
      : estimate_(estimate),
        counts_(estimate.cells()),
        means_(estimate.cells()),
        squares_(estimate.cells()) {}

  /// Adds the moments of the Dirichlet posterior given this completion, not a draw from it.
  void add(const FitPoint& point) {
    const std::vector<double> means = estimate_.maximize(point.counts);
    estimate_.for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
      double total = 1;
      for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
        total += point.counts[cell] + estimate_.background()[cell];
      }
      for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
        counts_[cell] += point.counts[cell];
        means_[cell] += means[cell];
        squares_[cell] += means[cell] * (means[cell] + (1 - means[cell]) / total);
      }
    });
    trace_.push_back(point.log_likelihood);
  }

  Iterated finish(int iterations) && {
    const auto sweeps = static_cast<double>(trace_.size());
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
      counts_[cell] /= sweeps;
      means_[cell] /= sweeps;
      squares_[cell] = squares_[cell] / sweeps - means_[cell] * means_[cell];
    }
    const double log_likelihood = std::accumulate(trace_.begin(), trace_.end(), 0.0) / sweeps;
    return {{std::move(means_), std::move(counts_), log_likelihood, log_likelihood},
            iterations,
            is_stationary(trace_),
            std::move(squares_)};
  }

 private:
  const NetworkEstimate& estimate_;
  std::vector<double> counts_;
  std::vector<double> means_;
  std::vector<double> squares_;
  std::vector<double> trace_;
};

template <class Update>
Iterated run_chain(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> parameters,
                   const IterationLimits& limits, std::string_view phase, Update update) {
  const Reservation memory =
      rows.context().reserve(6.0 * sizeof(double) * static_cast<double>(parameters.size()), phase);
  ChainSummary summary(estimate);
  for (int sweep = 0; sweep < limits.iterations; ++sweep) {
    rows.context().progress(phase, static_cast<double>(sweep) / limits.iterations);
    Random random(limits.seed, sweep);
    const FitPoint point =
        rows.evaluate(estimate, std::move(parameters), Completion::drawn, random());
    if (sweep >= limits.iterations / burn_in_divisor) summary.add(point);
    parameters = update(point.counts, random);
  }
  return std::move(summary).finish(limits.iterations);
}

}  // namespace

Iterated run_stochastic_em(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                           const IterationLimits& limits) {
  Iterated result = run_chain(
      rows, estimate, std::move(start), limits, "stochastic EM",
      [&](const std::vector<double>& counts, Random&) { return estimate.maximize(counts); });
  result.point.parameters = estimate.maximize(result.point.counts);
  result.variances.clear();
  return result;
}

Iterated run_gibbs(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double> start,
                   const IterationLimits& limits) {
  return run_chain(rows, estimate, std::move(start), limits, "Gibbs sampling",
                   [&](const std::vector<double>& counts, Random& random) {
                     return draw_parameters(estimate, counts, random);
                   });
}

}  // namespace bayes
