#pragma once

#include <vector>

#include "regression/training/design.hpp"

namespace bayes {

/// Fits of one kind, each of which has held out one fold: bag b holds out fold b. There may be
/// fewer bags than folds.
struct BaggedFit {
  std::vector<RegressionPart> bags{};
  /// By row, from the bag that held it out, or else from the first.
  std::vector<float> scores{};
  /// Over the folds that were held out.
  double loss = 0;
  Reservation memory{};

  int bag_count() const { return static_cast<int>(bags.size()); }
  /// In each bag.
  std::size_t trees() const {
    return bags.front().forests.empty() ? 0 : bags.front().forests.front().trees();
  }
  RegressionPart mean_of_bags() const;
  /// Takes, from one bag's scores of all rows, those that it is to give.
  void take_scores(const Objective& objective, int bag, std::span<const float> all);
};

/// The best constant, in each bag.
BaggedFit fit_constant(const Objective& objective, int bags, Context& context);

/// A part's scores of all rows.
std::vector<float> scores_of(const RegressionPart& part, const Objective& objective,
                             Context& context);

}  // namespace bayes
