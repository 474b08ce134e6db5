#include "regression/regression.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "regression/features.hpp"

namespace bayes {
namespace {

constexpr double cover_codes_per_doubling = 4;
/// Covers well below this all have the code 0.
constexpr double least_cover = 0.01;
constexpr int max_cover_code = 255;
/// The sum of that many leaves fits 32 bits.
constexpr std::size_t max_forest_trees = 65'536;

class Validator {
 public:
  Validator(const Regression& regression, Context& context)
      : regression_(regression), outputs_(regression.outputs()), context_(context) {}

  void check_all() const {
    const Regression& all = regression_;
    const bool is_number = all.classes.empty();
    require(all.classes.size() != 1 && std::ssize(all.classes) <= max_regression_classes &&
                !NameIndex(all.classes).duplicate(),
            "needs from 2 to 63 distinct classes, or none");
    require(is_valid(all.scaling) && all.low <= all.high && std::isfinite(all.low) &&
                std::isfinite(all.high) && all.evidence >= 0 && std::isfinite(all.evidence),
            "has a scale or a range that is not finite");
    require(!all.inputs.empty(), "has no inputs");
    for (const RegressionInput& input : all.inputs) {
      require(input.share >= 0 && input.share <= 1 && std::ssize(input.levels) <= max_states,
              "has an input with a wrong share or too many levels");
    }
    for (const Driver& driver : all.drivers) {
      require(driver.share >= 0 && driver.share <= 1 && std::abs(driver.trend) <= 1,
              "has a driver with a wrong share or trend");
    }
    for (const Feature& feature : all.features) check(feature);
    require(all.parts.size() == 1 || (is_number && all.parts.size() == 2),
            "needs one part, or two for a number");
    for (const RegressionPart& part : all.parts) check(part);
    require(all.spread.has_value() == is_number, "needs a spread just when it is of a number");
    if (all.spread) check(*all.spread);
    check(all.blend);
  }

 private:
  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    throw Error(ErrorKind::malformed_input,
                fmt::format("the regression of {} {}", quote(regression_.variable), fault));
  }

  static bool is_valid(const Scaling& scaling) {
    return std::isfinite(scaling.centre) && std::isfinite(scaling.unit) && scaling.unit > 0;
  }
  static bool are_finite(const std::vector<double>& numbers) {
    return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
  }
  static bool are_modest(const std::vector<double>& numbers) {
    return std::ranges::all_of(numbers,
                               [](double number) { return std::abs(number) <= max_coefficient; });
  }
  static bool are_within(const std::vector<int>& numbers, int low, int high) {
    return std::ranges::all_of(numbers,
                               [&](int number) { return number >= low && number <= high; });
  }

  void check(const Feature& feature) const {
    context_.poll();
    const auto is_input = [&](int input) {
      return input >= 0 && input < std::ssize(regression_.inputs);
    };
    require(is_input(feature.input) &&
                (feature.kind != FeatureKind::difference || is_input(feature.other)),
            "has a feature of an input that it lacks");
    const std::size_t levels = regression_.inputs[feature.input].levels.size();
    require(feature.table.size() == (feature.kind == FeatureKind::statistic ? levels : 0) &&
                are_finite(feature.table),
            "has a feature whose table does not fit its levels");
    require(
        is_valid(feature.scaling) && std::isfinite(feature.origin) && feature.low <= feature.high &&
            are_modest({feature.scaling.coded(feature.low), feature.scaling.coded(feature.high)}),
        "has a feature whose range is not finite");
    require(std::ssize(feature.cuts) <= max_feature_cuts && are_finite(feature.cuts) &&
                std::ranges::is_sorted(feature.cuts),
            "has a feature whose cuts are too many or not ascending");
  }

  void check(const Forest& forest) const {
    context_.poll();
    require(forest.depth >= 1 && forest.depth <= max_tree_depth, "has trees of a wrong depth");
    const std::size_t leaves = forest.trees() << forest.depth;
    require(forest.features.size() == forest.trees() * forest.depth &&
                forest.cuts.size() == forest.features.size() && forest.covers.size() == leaves &&
                forest.leaves.size() == leaves * outputs_,
            "has trees whose lists differ in length");
    require(forest.trees() <= max_forest_trees, "has too many trees");
    require(are_within(forest.features, 0, static_cast<int>(regression_.features.size()) - 1) &&
                are_within(forest.cuts, 0, max_feature_cuts) &&
                are_within(forest.leaves, -max_leaf_steps, max_leaf_steps) &&
                are_within(forest.covers, 0, max_cover_code) && are_modest({forest.step}),
            "has a tree with a number out of range");
    const auto has_cuts = [&](int feature) { return !regression_.features[feature].cuts.empty(); };
    require(std::ranges::all_of(forest.features, has_cuts),
            "has a tree that asks about a feature without cuts");
  }

  void check(const RegressionPart& part) const {
    require(part.intercepts.size() == outputs_ && are_modest(part.intercepts) &&
                are_modest({part.weight}),
            "needs a finite intercept for each output");
    require(part.terms.empty() || part.terms.size() == regression_.features.size(),
            "needs a list of terms for each feature, or none");
    for (std::size_t index = 0; index < part.terms.size(); ++index) {
      context_.poll();
      const std::vector<double>& terms = part.terms[index];
      const Feature& feature = regression_.features[index];
      const std::size_t levels = levels_of(feature, regression_.inputs[feature.input]);
      require((terms.empty() || terms.size() == (levels + 1) * outputs_) && are_modest(terms),
              "has linear terms that do not fit their feature");
    }
    for (const Forest& forest : part.forests) check(forest);
  }

  void check(const Spread& spread) const {
    check(spread.log_scale);
    require(spread.residuals.size() == residual_levels && are_modest(spread.residuals) &&
                std::ranges::is_sorted(spread.residuals),
            "needs 57 ascending residuals");
  }

  void check(const Blend& blend) const {
    require(blend.regression_weights.size() == Blend::learned_knots &&
                blend.network_weights.size() == Blend::learned_knots &&
                are_modest(blend.regression_weights) && are_modest(blend.network_weights) &&
                blend.spread_exponent > 0 && are_modest({blend.spread_exponent}) &&
                blend.network_bin_share >= 0 && blend.network_bin_share <= 1 &&
                blend.network_quantile_share >= 0 && blend.network_quantile_share <= 1 &&
                blend.widening > -1 && are_modest({blend.widening}),
            "has a blend with wrong weights");
  }

  const Regression& regression_;
  std::size_t outputs_;
  Context& context_;
};

/// Finite, whatever a model's author has written.
double bounded_exponential(double score) {
  constexpr double highest_logarithm = 50;
  return std::exp(std::clamp(score, -highest_logarithm, highest_logarithm));
}

}  // namespace

double Regression::exponential_of(double second) const {
  return std::min(bounded_exponential(second), scaling.coded(high));
}

double Regression::number_from(double first, double second) const {
  // Beside a product, a sum that is below 0 is an error made for the sake of the large values.
  if (parts.size() > 1) first = std::max(first, 0.0) + parts[1].weight * exponential_of(second);
  return std::clamp(scaling.centre + scaling.unit * first, low, high);
}

double Regression::error_scale_from(double log_scale) const {
  return scaling.unit * bounded_exponential(log_scale);
}

int cover_code(double cover, double lot) {
  const double exact = cover_codes_per_doubling * std::log2(1 + std::max(cover, 0.0) / least_cover);
  if (!(exact < max_cover_code)) return max_cover_code;
  const auto below = static_cast<int>(exact);
  return std::lerp(cover_of(below), cover_of(below + 1), lot) < cover ? below + 1 : below;
}

double cover_of(int code) {
  static const auto covers = [] {
    std::array<double, max_cover_code + 1> all{};
    for (int each = 0; each <= max_cover_code; ++each)
      all[each] = least_cover * (std::exp2(each / cover_codes_per_doubling) - 1);
    return all;
  }();
  return covers[code];
}

double residual_level(int index) {
  constexpr double log_odds_step = 0.25;
  constexpr int middle = residual_levels / 2;
  return 1 / (1 + std::exp(log_odds_step * (middle - index)));
}

void validate(const Regression& regression, Context& context) {
  Validator(regression, context).check_all();
}

}  // namespace bayes
