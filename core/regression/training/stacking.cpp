#include "regression/training/stacking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Eigen/Cholesky>

#include "regression/lanes.hpp"

namespace bayes {
namespace {

constexpr int most_newton_steps = 8;
constexpr int most_step_halvings = 6;
/// In nats.
constexpr double negligible_gain = 0.01;

/// Of the loss, by the members' weights.
struct Quadratic {
  double loss = 0;
  std::vector<double> gradient{};
  std::vector<std::vector<double>> hessian{};
};

Quadratic expand(const Stack& stack, std::span<const double> member_weights, Context& context) {
  const std::size_t members = stack.members.size();
  const std::size_t width = score_width(stack.outputs);
  const std::size_t rows = stack.targets.size();
  const std::vector<float> scores = stack.scores(member_weights);
  std::vector<float> derivatives(rows * derivative_width(stack.outputs));
  Quadratic found{differentiate(stack.loss, stack.outputs,
                                {scores.data(), stack.targets.data(), stack.weights.data(), rows},
                                true, derivatives.data()),
                  std::vector<double>(members), std::vector(members, std::vector<double>(members))};
  std::vector<float> means(members);
  for (std::size_t row = 0; row < rows; ++row) {
    context.poll_every(row, 1024);
    const float weight = stack.weights[row];
    if (weight == 0) continue;
    float* own = &derivatives[row * derivative_width(stack.outputs)];
    const auto member = [&](std::size_t index) { return &stack.members[index][row * width]; };
    for (std::size_t first = 0; first < members; ++first)
      found.gradient[first] += std::inner_product(own, own + stack.outputs, member(first), 0.0F);
    // With several classes, the curvature is the covariance of two members' scores under the
    // row's probabilities.
    if (width > 1) own[static_cast<std::size_t>(stack.targets[row])] += weight;
    const float* curvatures = width > 1 ? own : own + 1;
    for (std::size_t first = 0; first < members; ++first) {
      if (width > 1)
        means[first] = std::inner_product(own, own + stack.outputs, member(first), 0.0F);
      for (std::size_t second = 0; second <= first; ++second) {
        double sum = -means[first] * means[second] / weight;
        for (int output = 0; output < stack.outputs; ++output)
          sum += double{curvatures[output]} * member(first)[output] * member(second)[output];
        found.hessian[second][first] = found.hessian[first][second] += sum;
      }
    }
  }
  return found;
}

/// The weights, none negative, at which the expansion about `weights` plus the penalty is lowest.
/// Members are few and nearly collinear, so each set of those that may be positive is solved
/// exactly.
std::vector<double> lowest_point(const Quadratic& now, const std::vector<double>& weights,
                                 const std::vector<double>& centre, double strength) {
  const auto size = std::ssize(weights);
  const auto vector_of = [&](const std::vector<double>& numbers) {
    return Eigen::VectorXd::Map(numbers.data(), size);
  };
  Eigen::MatrixXd hessian(size, size);
  for (Eigen::Index row = 0; row < size; ++row) hessian.col(row) = vector_of(now.hessian[row]);
  const Eigen::VectorXd pull =
      hessian * vector_of(weights) - vector_of(now.gradient) + strength * vector_of(centre);
  hessian.diagonal().array() += strength;
  std::vector<double> best(size);
  double lowest = 0;
  for (unsigned members = 1; members < 1U << size; ++members) {
    std::vector<Eigen::Index> chosen;
    for (Eigen::Index member = 0; member < size; ++member) {
      if ((members >> member & 1U) != 0) chosen.push_back(member);
    }
    const Eigen::VectorXd own_pull = pull(chosen);
    const Eigen::VectorXd found = Eigen::MatrixXd(hessian(chosen, chosen)).ldlt().solve(own_pull);
    const double value = -found.dot(own_pull);
    if (!(found.minCoeff() >= 0 && value < lowest)) continue;
    lowest = value;
    std::ranges::fill(best, 0);
    for (Eigen::Index place = 0; place < found.size(); ++place) best[chosen[place]] = found[place];
  }
  return best;
}

/// One nat as a loss. A squared error is in nats once it is divided by the variance of the errors.
double nat_of(const Stack& stack, double loss) {
  constexpr double least_variance = 1e-12;
  const double weight = std::accumulate(stack.weights.begin(), stack.weights.end(), 0.0);
  return stack.loss == Loss::squared && weight > 0 ? std::max(2 * loss / weight, least_variance)
                                                   : 1;
}

}  // namespace

std::vector<float> Stack::scores(std::span<const double> member_weights) const {
  std::vector<float> sums = base;
  for (std::size_t member = 0; member < members.size(); ++member) {
    const auto weight = static_cast<float>(member_weights[member]);
    for (std::size_t at = 0; at < sums.size(); ++at) sums[at] += weight * members[member][at];
  }
  return sums;
}

double Stack::loss_at(std::span<const double> member_weights) const {
  std::vector<float> derivatives(targets.size() * derivative_width(outputs));
  return differentiate(
      loss, outputs,
      {scores(member_weights).data(), targets.data(), weights.data(), targets.size()}, true,
      derivatives.data());
}

double Stack::priced_loss_at(std::span<const double> member_weights) const {
  const double plain = loss_at(member_weights);
  return plain + nat_of(*this, plain) *
                     std::inner_product(prices.begin(), prices.end(), member_weights.begin(), 0.0);
}

std::vector<double> fit_stack(const Stack& stack, std::span<const double> prior, double strength,
                              Context& context) {
  std::vector<double> weights(prior.begin(), prior.end());
  // A price and the penalty together are a penalty around a lower point.
  std::vector<double> centre = weights;
  for (std::size_t member = 0; member < stack.prices.size(); ++member)
    centre[member] -= stack.prices[member] / strength;
  for (int step = 0; step < most_newton_steps; ++step) {
    const Quadratic now = expand(stack, weights, context);
    const double nat = nat_of(stack, now.loss);
    const auto penalty = [&](const std::vector<double>& at) {
      double squares = 0;
      for (std::size_t member = 0; member < at.size(); ++member)
        squares += std::pow(at[member] - centre[member], 2);
      return nat * strength * squares / 2;
    };
    std::vector<double> next = lowest_point(now, weights, centre, nat * strength);
    double gain = 0;
    for (int halving = 0; halving < most_step_halvings; ++halving) {
      gain = now.loss + penalty(weights) - stack.loss_at(next) - penalty(next);
      if (gain > 0) break;
      std::ranges::transform(next, weights, next.begin(),
                             [](double far, double near) { return std::midpoint(far, near); });
    }
    if (gain > 0) weights = next;
    if (!(gain > negligible_gain * nat)) break;
  }
  return weights;
}

}  // namespace bayes
