#pragma once

#include <cstdint>

#include "regression/training/bagged_fit.hpp"

// Newton boosting (Friedman, 2001; Chen and Guestrin, 2016) of oblivious trees. With G and H for
// the sums of the loss's gradient and curvature over a leaf's rows, a leaf's value is
//
//     - rate G / (H + ridge)
//
// and each level of a tree takes the question with the highest sum of G^2 / (H + ridge) over the
// leaves that it makes. The search for a question is kept cheap and random, which also keeps many
// small trees from agreeing on noise. It sees a few of the features, their bins in groups whose
// bounds shift at random, and a sample of the rows. A row's chance follows the size of its
// gradient, and its derivatives are divided by that chance (Ibragimov and Gusev, 2019). The leaves'
// values then come from all rows.

namespace bayes {

struct TreeGrowth {
  int depth;
  /// The rate of the first tree. It doubles over `ramp_trees`, and rises on to `highest_rate`, so
  /// that a function which needs very many steps takes longer ones.
  double rate;
  double ramp_trees;
  double highest_rate;
  int most_trees;
  double ridge;
  /// What the search at each level sees.
  int features;
  int groups;
  double sampled_rows;
};

/// Grows trees on top of `start`, in all bags alike, for as long as the held-out loss falls. The
/// result's parts are those of `start` with the trees, and its scores are of both.
BaggedFit boost(const Objective& objective, const BaggedFit& start, const TreeGrowth& growth,
                std::uint64_t seed, Context& context);

/// `start` with that many trees, which learn from all rows.
RegressionPart boost_on_all_rows(const Objective& objective, RegressionPart start,
                                 const TreeGrowth& growth, std::size_t trees, std::uint64_t seed,
                                 Context& context);

}  // namespace bayes
