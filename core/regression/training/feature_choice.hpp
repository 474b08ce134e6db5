#pragma once

#include <span>
#include <vector>

#include "regression/training/cases.hpp"

namespace bayes {

/// The features worth offering for these inputs, yet to be measured.
std::vector<Feature> choose_features(const Cases& cases, Context& context);

/// Whether trees may split on a kind of feature, and whether it may have linear terms.
bool serves_trees(FeatureKind kind);
bool serves_linear_terms(FeatureKind kind);

/// Sets a feature's range, scaling and cuts from its value in each case. False when it is constant.
bool measure_feature(Feature& feature, std::span<const double> values,
                     std::span<const double> weights, Context& context);

/// Gives a `statistic` its table: each level's mean of the target, or its share of the class
/// `other`, drawn towards that of all cases. Returns the table that each fold may see, in which a
/// rare level's entry comes from the other folds. A tree would otherwise read a row's own target
/// out of it (Micci-Barreca, 2001).
std::vector<std::vector<double>> tabulate_statistic(Feature& feature, const Cases& cases,
                                                    Context& context);

/// The stretch in which values are taken as they are: their range, less far outliers, and a margin.
struct PlausibleRange {
  double low;
  double high;
};
PlausibleRange plausible_range(std::span<const double> values, Context& context);
/// The mean and the standard deviation of the values, each held within the range; none if it is
/// empty.
std::optional<Scaling> scaling_within(PlausibleRange range, std::span<const double> values,
                                      std::span<const double> weights, Context& context);
/// The range with its margin kept beyond later values, but for outliers.
PlausibleRange widened(PlausibleRange range, std::span<const double> values);

}  // namespace bayes
