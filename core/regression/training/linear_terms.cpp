#include "regression/training/linear_terms.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include <Eigen/Cholesky>

#include "regression/training/training_kernels.hpp"

// Each bag minimises
//
//     loss + (ridge of slopes |slopes|^2 + ridge of levels |effects of levels|^2) / 2
//
// by L-BFGS (Liu and Nocedal, 1989). Slopes are often nearly collinear, so the first guess at the
// Hessian is their Gram matrix times the mean curvature; for a level it is that level's curvature.
// A squared loss on numbers alone is then solved in a step or two.
//
// All bags walk one path of ridges together, from strong to weak, each from its last solution, and
// stop where the held-out loss does.

namespace bayes {
namespace {

namespace kernels = training_kernels;
/// A row for each term, and a column for each lane.
using Terms = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double strongest_ridge = 300;
constexpr double weakest_ridge = 1e-3;
constexpr double ridge_step = 6;
/// A step of the path, or of L-BFGS, that gains less than this share of the loss is the last.
constexpr double negligible_share = 5e-4;
constexpr int most_iterations = 15;
constexpr int most_halvings = 8;
constexpr std::size_t remembered_steps = 6;
/// The Gram matrix only guides the search, so it is taken on a sample, and not at all past a size
/// whose factors would cost more than they save.
constexpr std::size_t gram_rows = 4096;
constexpr Eigen::Index most_gram_terms = 300;

struct Ridges {
  double slopes;
  double levels;
};

/// Where each feature's terms lie. The intercept comes first, then all slopes, then all levels.
struct TermLayout {
  explicit TermLayout(const Design& design) : starts(design.features().size(), -1) {
    for (std::size_t feature = 0; feature < starts.size(); ++feature) {
      if (!design.column(feature).standardised.empty()) starts[feature] = slopes_end++;
    }
    size = slopes_end;
    for (std::size_t feature = 0; feature < starts.size(); ++feature) {
      if (const int levels = design.column(feature).level_count; levels > 0)
        starts[feature] = std::exchange(size, size + levels + 1);
    }
  }

  std::vector<Eigen::Index> starts;
  Eigen::Index slopes_end = 1;
  Eigen::Index size = 0;
};

/// Of the intercept and the slopes, per row; empty when there are too many.
Eigen::MatrixXd gram_matrix(const Design& design, const TermLayout& layout) {
  if (layout.slopes_end > most_gram_terms) return {};
  const std::size_t stride = design.rows() / gram_rows + 1;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < design.rows(); row += stride) {
    if (design.weights()[row] > 0) rows.push_back(row);
  }
  Eigen::MatrixXf sample = Eigen::MatrixXf::Ones(std::ssize(rows), layout.slopes_end);
  for (std::size_t feature = 0; feature < layout.starts.size(); ++feature) {
    const std::vector<float>& values = design.column(feature).standardised;
    for (Eigen::Index row = 0; !values.empty() && row < sample.rows(); ++row)
      sample(row, layout.starts[feature]) = values[rows[row]];
  }
  Eigen::MatrixXf gram = Eigen::MatrixXf::Zero(sample.cols(), sample.cols());
  gram.selfadjointView<Eigen::Lower>().rankUpdate(sample.transpose());
  Eigen::MatrixXd mean =
      gram.cast<double>() / static_cast<double>(std::max<size_t>(rows.size(), 1));
  // Every feature has a variance of 1, though the sample may have missed a rare value. The excess
  // keeps the matrix definite under the rounding of floats.
  constexpr double excess = 1 + 1e-4;
  mean.diagonal() = excess * mean.diagonal().cwiseMax(0.5);
  return mean;
}

double dot(const Terms& left, const Terms& right) {
  return left.cwiseProduct(right).sum();
}

class LinearBag {
 public:
  LinearBag(const Objective& objective, const TermLayout& layout, const Eigen::MatrixXd& gram,
            int bag, std::span<const double> constants, Context& context)
      : objective_(objective), layout_(layout), gram_(gram), bag_(bag), context_(context) {
    Terms terms = Terms::Zero(layout.size, static_cast<Eigen::Index>(objective.width()));
    std::ranges::copy(constants, terms.data());
    best_ = now_ = evaluate(std::move(terms));
  }

  /// From the best solution so far. Returns the held-out loss.
  double solve(Ridges ridges) {
    now_ = best_;
    penalties_ = Eigen::VectorXf::Constant(layout_.size, static_cast<float>(ridges.levels));
    penalties_.head(layout_.slopes_end).setConstant(static_cast<float>(ridges.slopes));
    penalties_[0] = 0;
    prepare_first_guess();
    steps_.clear();
    for (int iteration = 0; iteration < most_iterations && take_step();) ++iteration;
    double loss = 0;
    for (const Chunk& chunk : objective_.design.chunks()) {
      if (chunk.fold == bag_) loss += score_and_differentiate(now_.terms, chunk);
    }
    return loss;
  }

  void keep() { best_ = now_; }

  RegressionPart best_part() const {
    const Design& design = objective_.design;
    const int outputs = objective_.outputs;
    const auto rows_from = [&](Eigen::Index first, Eigen::Index count) {
      std::vector<double> numbers;
      for (Eigen::Index term = first; term < first + count; ++term)
        numbers.insert(numbers.end(), &best_.terms(term, 0), &best_.terms(term, 0) + outputs);
      return numbers;
    };
    RegressionPart part{.intercepts = rows_from(0, 1)};
    for (std::size_t feature = 0; feature < layout_.starts.size(); ++feature) {
      const Eigen::Index start = layout_.starts[feature];
      part.terms.push_back(
          rows_from(start, start < 0 ? 0 : design.column(feature).level_count + 1));
    }
    return part;
  }

 private:
  /// Without the penalty.
  struct Point {
    Terms terms;
    double loss = 0;
    Terms gradient;
    /// For one output: of the intercept and of each level.
    Eigen::VectorXf curvatures;
  };

  struct Step {
    Terms move;
    Terms change_of_gradient;
    double product;
  };

  double score_and_differentiate(const Terms& terms, const Chunk& chunk) {
    context_.poll();
    const int outputs = objective_.outputs;
    scores_.resize(chunk.rows * objective_.width());
    derivatives_.resize(chunk.rows * derivative_width(outputs));
    std::ranges::fill(scores_, 0.0F);
    kernels::add_levels(zeros_.data(), terms.data(), chunk.rows, outputs, scores_.data());
    for (std::size_t feature = 0; feature < layout_.starts.size(); ++feature) {
      if (layout_.starts[feature] < 0) continue;
      const FeatureColumn& column = objective_.design.column(feature);
      const float* own = &terms(layout_.starts[feature], 0);
      if (column.level_count > 0) {
        kernels::add_levels(&column.levels[chunk.first], own, chunk.rows, outputs, scores_.data());
      } else {
        kernels::add_slopes(&column.standardised[chunk.first], own, chunk.rows, outputs,
                            scores_.data());
      }
    }
    return differentiate(objective_.loss, outputs, objective_.rows_of(chunk, scores_.data()), true,
                         derivatives_.data());
  }

  Point evaluate(Terms terms) {
    const int outputs = objective_.outputs;
    Terms totals = Terms::Zero(layout_.size, derivative_width(outputs));
    Point point{.terms = std::move(terms)};
    for (const Chunk& chunk : objective_.design.chunks()) {
      if (chunk.fold == bag_) continue;
      point.loss += score_and_differentiate(point.terms, chunk);
      totals.row(0) += Eigen::Map<Terms>(derivatives_.data(), static_cast<Eigen::Index>(chunk.rows),
                                         totals.cols())
                           .colwise()
                           .sum();
      for (std::size_t feature = 0; feature < layout_.starts.size(); ++feature) {
        if (layout_.starts[feature] < 0) continue;
        const FeatureColumn& column = objective_.design.column(feature);
        float* own = &totals(layout_.starts[feature], 0);
        if (column.level_count > 0) {
          kernels::total_levels(&column.levels[chunk.first], derivatives_.data(), chunk.rows,
                                outputs, own);
        } else {
          kernels::total_products(&column.standardised[chunk.first], derivatives_.data(),
                                  chunk.rows, outputs, own);
        }
      }
    }
    point.curvatures = totals.col(totals.cols() - 1) / std::max(outputs - 1, 1);
    point.gradient = Terms::Zero(layout_.size, point.terms.cols());
    point.gradient.leftCols(outputs) = totals.leftCols(outputs);
    return point;
  }

  double penalised_loss(const Point& point) const {
    return point.loss + dot(penalties_.asDiagonal() * point.terms, point.terms) / 2;
  }
  Terms penalised_gradient(const Point& point) const {
    return point.gradient + penalties_.asDiagonal() * point.terms;
  }

  void prepare_first_guess() {
    constexpr float least_curvature = 1e-6F;
    const float curvature = std::max(now_.curvatures[0], least_curvature);
    diagonal_ = now_.curvatures;
    diagonal_.head(layout_.slopes_end).setConstant(curvature);
    diagonal_ += penalties_;
    if (gram_.size() == 0) return;
    Eigen::MatrixXd hessian = curvature * gram_;
    hessian.diagonal() += penalties_.head(layout_.slopes_end).cast<double>();
    factors_.compute(hessian);
  }

  Terms divided_by_first_guess(const Terms& gradient) const {
    Terms divided = diagonal_.cwiseInverse().asDiagonal() * gradient;
    if (gram_.size() == 0 || factors_.info() != Eigen::Success) return divided;
    const Eigen::MatrixXd slopes =
        gradient.topLeftCorner(layout_.slopes_end, objective_.outputs).cast<double>();
    divided.topLeftCorner(slopes.rows(), slopes.cols()) = factors_.solve(slopes).cast<float>();
    return divided;
  }

  /// The two-loop recursion.
  Terms newton_direction(Terms direction) const {
    std::vector<float> shares(steps_.size());
    for (std::size_t index = steps_.size(); index-- > 0;) {
      shares[index] =
          static_cast<float>(dot(steps_[index].move, direction) / steps_[index].product);
      direction -= shares[index] * steps_[index].change_of_gradient;
    }
    direction = divided_by_first_guess(direction);
    if (!steps_.empty()) {
      const Terms& change = steps_.back().change_of_gradient;
      direction *=
          static_cast<float>(steps_.back().product / dot(change, divided_by_first_guess(change)));
    }
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      direction += static_cast<float>(shares[index] -
                                      dot(step.change_of_gradient, direction) / step.product) *
                   step.move;
    }
    return direction;
  }

  /// False when no further step is worth its time.
  bool take_step() {
    const double before = penalised_loss(now_);
    const Terms gradient = penalised_gradient(now_);
    Terms move = -newton_direction(gradient);
    for (int halving = 0; halving < most_halvings; ++halving) {
      const double slope = dot(move, gradient);
      if (!(slope < 0)) return false;
      Point next = evaluate(now_.terms + move);
      const double gain = before - penalised_loss(next);
      if (!(gain > 0)) {
        // To the lowest point of the parabola through what is known, within reason.
        const double lowest = slope / (2 * (slope + gain));
        move *= static_cast<float>(lowest > 0.1 ? lowest : 0.1);
        continue;
      }
      Step step{move, penalised_gradient(next) - gradient, 0};
      step.product = dot(step.move, step.change_of_gradient);
      if (step.product > 0) steps_.push_back(std::move(step));
      if (steps_.size() > remembered_steps) steps_.pop_front();
      now_ = std::move(next);
      return std::max(gain, -slope / 2) > negligible_share * before;
    }
    return false;
  }

  const Objective& objective_;
  const TermLayout& layout_;
  const Eigen::MatrixXd& gram_;
  int bag_;
  Context& context_;
  Point now_;
  Point best_;
  Eigen::VectorXf penalties_;
  Eigen::VectorXf diagonal_;
  Eigen::LLT<Eigen::MatrixXd> factors_;
  std::deque<Step> steps_;
  std::vector<std::uint16_t> zeros_ = std::vector<std::uint16_t>(Chunk::most_rows);
  std::vector<float> scores_;
  std::vector<float> derivatives_;
};

/// Moves the mean effect of each feature's levels into the intercepts.
void centre_levels(RegressionPart& part, const Design& design, int outputs) {
  for (std::size_t feature = 0; feature < part.terms.size(); ++feature) {
    const FeatureColumn& column = design.column(feature);
    if (column.level_count == 0) continue;
    std::vector<double> weights(column.level_count + 1);
    for (std::size_t row = 0; row < design.rows(); ++row)
      weights[column.levels[row]] += design.weights()[row];
    Eigen::Map<Eigen::MatrixXd> effects(part.terms[feature].data(), outputs, std::ssize(weights));
    const Eigen::Map<Eigen::VectorXd> shares(weights.data(), effects.cols());
    const Eigen::VectorXd means = effects.lazyProduct(shares) / shares.sum();
    effects.colwise() -= means;
    Eigen::Map<Eigen::VectorXd>(part.intercepts.data(), outputs) += means;
  }
}

}  // namespace

BaggedFit fit_linear_terms(const Objective& objective, int bags, Context& context) {
  const Design& design = objective.design;
  const TermLayout layout(design);
  const auto width = static_cast<double>(derivative_width(objective.outputs));
  const auto gram_terms = static_cast<double>(std::min(layout.slopes_end, most_gram_terms));
  const auto rows = static_cast<double>(design.rows());
  const double copies_of_terms = 2 * remembered_steps + 14;
  const Reservation memory = context.reserve(
      sizeof(float) *
          (gram_terms * std::min<double>(gram_rows, rows) + context.threads() * rows * width +
           bags * (width * (copies_of_terms * static_cast<double>(layout.size) +
                            2 * std::min<double>(Chunk::most_rows, rows)) +
                   4 * gram_terms * gram_terms)),
      "the linear terms of a regression");
  BaggedFit fit = fit_constant(objective, bags, context);
  const Eigen::MatrixXd gram = gram_matrix(design, layout);
  std::vector<std::optional<LinearBag>> solvers(bags);
  context.parallel_for(bags, [&](std::size_t bag, int) {
    solvers[bag].emplace(objective, layout, gram, bag, fit.bags[bag].intercepts, context);
  });

  Ridges best{strongest_ridge * ridge_step, strongest_ridge * ridge_step};
  // Returns whether it moved. The first gains of a path may be small only because all is shrunk.
  const auto walk = [&](double slopes_factor, double levels_factor) {
    double last_gain = 0;
    for (bool moved = false;; moved = true) {
      const Ridges ridges{best.slopes * slopes_factor, best.levels * levels_factor};
      if (std::min(ridges.slopes, ridges.levels) < weakest_ridge) return moved;
      std::vector<double> losses(bags);
      context.parallel_for(
          bags, [&](std::size_t bag, int) { losses[bag] = solvers[bag]->solve(ridges); });
      const double gain = fit.loss - std::accumulate(losses.begin(), losses.end(), 0.0);
      if (!(gain > 0)) return moved;
      for (auto& solver : solvers) solver->keep();
      best = ridges;
      fit.loss -= gain;
      if (gain < negligible_share * fit.loss && gain < last_gain) return true;
      last_gain = gain;
    }
  };
  walk(1 / ridge_step, 1 / ridge_step);
  // The levels of a large category and collinear slopes may want very different ridges.
  if (layout.size > layout.slopes_end && layout.slopes_end > 1) {
    if (!walk(1 / ridge_step, 1)) walk(1, 1 / ridge_step);
  }

  context.parallel_for(bags, [&](std::size_t bag, int) {
    fit.bags[bag] = solvers[bag]->best_part();
    centre_levels(fit.bags[bag], design, objective.outputs);
    fit.take_scores(objective, static_cast<int>(bag), scores_of(fit.bags[bag], objective, context));
  });
  return fit;
}

}  // namespace bayes
