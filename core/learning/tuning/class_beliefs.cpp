#include "learning/tuning/class_beliefs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace bayes {
namespace {

/// Bounds the odds, so that sums and short products of them stay finite.
constexpr double longest_odds = 1e100;
/// Bounds a row's surprise, 1 / P(its own state), so that no row costs more than about 35 nats.
constexpr double worst_surprise = 1e15;
/// Without weights, one logarithm serves this many rows. Their worst product, 1e240, is finite.
constexpr std::size_t rows_per_logarithm = 16;

}  // namespace

ClassFactor::ClassFactor(const CodedFamily& family, const CodedVariable& target,
                         const RowWeights& rows, Context& context)
    : memory_(
          context.reserve(4 * static_cast<double>(target.codes.rows()) + 24 * family_cells(family),
                          "trying out arcs")) {
  cells_.resize(target.codes.rows());
  find_cells(family, cells_);
  table_ = hold_out(family, cells_, rows, context);
  for (auto member = family.rbegin(); *member != &target; ++member) {
    stride_ *=
        member == family.rbegin() ? (*member)->variable.size() : (*member)->as_parent().size();
  }
}

ClassBeliefs::ClassBeliefs(std::span<const std::uint16_t> labels, int classes,
                           std::span<const double> weights, Context& context)
    : labels_(labels),
      classes_(classes),
      weights_(weights),
      memory_(
          context.reserve(8.0 * classes * static_cast<double>(labels.size()), "trying out arcs")) {
  odds_.assign(labels.size() * classes_, 1);
  for (std::size_t row = 0; row < labels.size(); ++row) odds_[row * classes_ + labels[row]] = 0;
}

ClassBeliefs ClassBeliefs::copy(Context& context) const {
  ClassBeliefs copied(labels_, static_cast<int>(classes_), weights_, context);
  copied.odds_ = odds_;
  return copied;
}

void ClassBeliefs::multiply(const ClassFactor& factor) {
  factor.for_each_row(
      labels_, [&](std::size_t row, double own, const double* table, std::size_t stride) {
        const double scale = 1 / own;
        double* odds = &odds_[row * classes_];
        for (std::size_t state = 0; state < classes_; ++state) {
          odds[state] = std::min(odds[state] * table[state * stride] * scale, longest_odds);
        }
      });
}

double ClassBeliefs::log_likelihood_with(const ClassFactor& last) const {
  double sum = 0;
  double product = 1;
  last.for_each_row(labels_,
                    [&](std::size_t row, double own, const double* table, std::size_t stride) {
                      const double* odds = &odds_[row * classes_];
                      double against = 0;
                      for (std::size_t state = 0; state < classes_; ++state)
                        against += odds[state] * table[state * stride];
                      const double surprise = std::min(1 + against / own, worst_surprise);
                      if (!weights_.empty()) {
                        sum += weights_[row] * std::log(surprise);
                        return;
                      }
                      product *= surprise;
                      if (row % rows_per_logarithm == rows_per_logarithm - 1)
                        sum += std::log(std::exchange(product, 1));
                    });
  return -sum - std::log(product);
}

std::vector<double> ClassBeliefs::row_log_likelihoods() const {
  std::vector<double> values(labels_.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double* odds = &odds_[row * classes_];
    values[row] = -std::log(std::min(std::accumulate(odds, odds + classes_, 1.0), worst_surprise));
  }
  return values;
}

}  // namespace bayes
