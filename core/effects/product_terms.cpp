#include "effects/product_terms.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "regression/training/feature_choice.hpp"

namespace bayes {
namespace {

/// The search reads one case in ten, within these bounds.
constexpr std::size_t fewest_searched_cases = 4000;
constexpr std::size_t most_searched_cases = 16'000;
/// Of more, those that go least with the target are passed over.
constexpr std::size_t most_plain_terms = 40;
constexpr std::size_t most_indicated_levels = 8;
/// Products are ranked as if each were unlike all terms. Once one is a term, that underrates those
/// which resemble it, so more are then measured exactly.
constexpr Eigen::Index first_tried_products = 3;
constexpr Eigen::Index tried_products = 24;
/// What z^2 must have beyond twice the logarithm of the number of products.
constexpr double selection_margin = 3;

/// A number or the indicator of a level, with a mean of 0 and a variance of 1. NULL is the mean.
struct Term {
  std::size_t input = 0;
  /// Negative for a number.
  int level = -1;
  PlausibleRange range{};
  Scaling scaling{};
  /// Of the searched cases; empty if it is constant there.
  Eigen::VectorXf values{};

  double raw(double value) const { return level < 0 ? value : value == level ? 1 : 0; }
  double coded(double value) const {
    return std::isnan(value) ? 0 : scaling.coded(std::clamp(raw(value), range.low, range.high));
  }
};

using TermPair = std::pair<Eigen::Index, Eigen::Index>;

class ProductSearch {
 public:
  ProductSearch(Cases& cases, Context& context)
      : cases_(cases),
        context_(context),
        count_(std::min(cases.size(),
                        std::clamp(cases.size() / 10, fewest_searched_cases, most_searched_cases))),
        weights_(sampled(cases.weights)) {}

  void run(std::size_t plain, std::span<const double> target_values, std::size_t most) {
    const Term target = measured({}, target_values);
    if (target.values.size() == 0) return;
    const Reservation memory = context_.reserve(
        20.0 * static_cast<double>(count_ * (most_plain_terms + most_indicated_levels +
                                             cases_.inputs.size() - plain + most)),
        "adjusting for the columns");
    const Eigen::VectorXf weights =
        Eigen::VectorXd::Map(weights_.data(), std::ssize(weights_)).cast<float>();
    const Eigen::VectorXf weighted_target = weights.cwiseProduct(target.values);
    for (std::size_t input = 0; input < plain; ++input) {
      add_terms(input);
      if (terms_.size() <= most_plain_terms) continue;
      std::ranges::stable_sort(terms_, std::greater(), [&](const Term& term) {
        return std::abs(term.values.dot(weighted_target));
      });
      terms_.resize(most_plain_terms);
    }
    const auto factors = std::ssize(terms_);
    if (factors < 2) return;
    for (std::size_t input = plain; input < cases_.inputs.size(); ++input) add_terms(input);
    for (std::size_t found = 0; found < most; ++found) {
      const std::optional<TermPair> pair = best_product(
          target.values, weights, factors, found == 0 ? first_tried_products : tried_products);
      if (!pair) return;
      add_input(terms_[pair->first], terms_[pair->second]);
      add_terms(cases_.inputs.size() - 1);
    }
  }

 private:
  std::vector<double> sampled(std::span<const double> values) const {
    std::vector<double> sample(count_);
    for (std::size_t place = 0; place < count_; ++place)
      sample[place] = values[place * values.size() / count_];
    return sample;
  }

  Term measured(Term term, std::span<const double> values) const {
    const std::vector<double> sample = sampled(values);
    std::vector<double> raw(count_);
    std::ranges::transform(sample, raw.begin(), [&](double value) { return term.raw(value); });
    term.range = term.level < 0 ? plausible_range(raw, context_) : PlausibleRange{0, 1};
    const std::optional<Scaling> scaling = scaling_within(term.range, raw, weights_, context_);
    if (!scaling) return term;
    term.scaling = *scaling;
    term.values.resize(std::ssize(sample));
    std::ranges::transform(sample, term.values.begin(),
                           [&](double value) { return static_cast<float>(term.coded(value)); });
    return term;
  }

  void add_terms(std::size_t input) {
    context_.poll();
    const InputColumn& column = cases_.inputs[input];
    const std::size_t levels = column.input.levels.size();
    if (levels > most_indicated_levels) return;
    // Of two levels, one says all.
    for (int level = levels == 0   ? -1
                     : levels == 2 ? 1
                                   : 0;
         level < static_cast<int>(levels); ++level) {
      Term term = measured({input, level}, column.values);
      if (term.values.size() > 0) terms_.push_back(std::move(term));
    }
  }

  /// The two terms of the next product, if one of the `tried` most promising stands out.
  std::optional<TermPair> best_product(const Eigen::VectorXf& target,
                                       const Eigen::VectorXf& weights, Eigen::Index factors,
                                       Eigen::Index tried) const {
    context_.poll();
    Eigen::MatrixXf all(target.size(), std::ssize(terms_));
    for (Eigen::Index term = 0; term < all.cols(); ++term) all.col(term) = terms_[term].values;
    const Eigen::MatrixXf weighted = weights.asDiagonal() * all;
    // The indicators of a category add up to a constant, so the fit needs a ridge.
    constexpr float ridge = 1e-4F;
    const float least_squares = ridge * weights.sum();
    Eigen::MatrixXf gram = weighted.transpose() * all;
    gram.diagonal().array() += least_squares;
    const Eigen::LLT<Eigen::MatrixXf> fit(gram);
    const auto left_of = [&](Eigen::VectorXf values) {
      values.array() -= values.dot(weights) / weights.sum();
      return Eigen::VectorXf(values - all * fit.solve(weighted.transpose() * values));
    };
    const Eigen::VectorXf residuals = left_of(target);
    const Eigen::MatrixXf sums =
        weighted.transpose() * Eigen::MatrixXf(residuals.asDiagonal() * all.leftCols(factors));
    const Eigen::MatrixXf squares = Eigen::MatrixXf(weighted.cwiseProduct(all)).transpose() *
                                    Eigen::MatrixXf(all.leftCols(factors).cwiseAbs2());
    Eigen::ArrayXXf promises = sums.array().square() / (squares.array() + least_squares);
    const double least_score =
        2 * std::log(static_cast<double>(promises.size())) + selection_margin;
    std::optional<TermPair> best;
    double best_gain = 0;
    for (Eigen::Index turn = 0; turn < tried; ++turn) {
      context_.poll();
      TermPair pair;
      if (!(promises.maxCoeff(&pair.first, &pair.second) > 0)) break;
      promises(pair.first, pair.second) = 0;
      const Eigen::ArrayXf product =
          left_of(all.col(pair.first).cwiseProduct(all.col(pair.second)));
      const double signal = std::pow((weights.array() * product * residuals.array()).sum(), 2);
      const Eigen::ArrayXf own_squares = weights.array() * product.square();
      const double gain = signal / (own_squares.sum() + least_squares);
      // What the ridge leaves of an exact fit is no signal.
      const double noise = (own_squares * residuals.array().square()).sum() + ridge * least_squares;
      if (signal > least_score * noise && gain > best_gain) {
        best = pair;
        best_gain = gain;
      }
    }
    return best;
  }

  void add_input(const Term& first, const Term& second) {
    cases_.memory.resize(static_cast<double>(cases_.memory.bytes() + 9 * cases_.size()),
                         "adjusting for the columns");
    InputColumn product{.values = std::vector<double>(cases_.size()),
                        .guesses = std::vector<std::uint8_t>(cases_.size())};
    for_each_step(cases_.size(), context_, [&](std::size_t index) {
      product.values[index] = first.coded(cases_.inputs[first.input].values[index]) *
                              second.coded(cases_.inputs[second.input].values[index]);
    });
    cases_.inputs.push_back(std::move(product));
  }

  Cases& cases_;
  Context& context_;
  /// Of the searched cases.
  std::size_t count_;
  std::vector<double> weights_;
  /// Those of the plain inputs first.
  std::vector<Term> terms_;
};

}  // namespace

void add_product_terms(Cases& cases, std::size_t plain, std::span<const double> target,
                       std::size_t most, Context& context) {
  if (plain > 1 && most > 0) ProductSearch(cases, context).run(plain, target, most);
}

}  // namespace bayes
