#pragma once

#include <span>
#include <vector>

#include "regression/features.hpp"
#include "regression/scoring/scoring_kernels.hpp"

namespace bayes {

/// Some parts of a regression, laid out for the kernels, with the scratch space of one thread. The
/// regression must outlive it.
class PartScorer {
 public:
  PartScorer(const Regression& regression, std::span<const RegressionPart> parts, Context& context);

  /// `prediction` is the value of the feature of that kind.
  void score(std::span<const InputValue> inputs, double prediction = no_value);
  /// Of the last row; one for each output.
  const float* scores(std::size_t part) const { return parts_[part].scores.data(); }

  /// Splits a part's scores of the last row, less their mean over the training rows, among the
  /// inputs. A linear term belongs to its input. In a tree, each answer is credited with the change
  /// that it makes to the mean of the leaves that are still possible (Saabas, 2014). Adds `scale`
  /// times that to `credits`, which are by input and output.
  void add_credits(std::size_t part, double scale, std::span<double> credits, Context& context);
  /// That mean, for a single output.
  double mean_score(std::size_t part, Context& context);

 private:
  struct CompiledForest {
    const Forest* forest;
    scoring_kernels::Questions questions{};
    std::vector<std::int16_t> values{};
    /// Made for the first explanation.
    std::vector<float> changes{};
    /// Of the last row.
    std::vector<std::uint8_t> leaves{};
  };

  struct Term {
    const Feature* feature;
    /// Its place in `values_`.
    std::size_t place;
    int levels;
    std::vector<float> lanes;
  };

  struct CompiledPart {
    std::vector<float> intercepts{};
    std::vector<Term> terms{};
    std::vector<CompiledForest> forests{};
    std::optional<double> mean_score{};
    /// Of the last row.
    std::vector<float> factors{};
    std::vector<const float*> rows{};
    std::vector<float> scores{};
  };

  CompiledForest compile(const Forest& forest, std::span<const std::size_t> places) const;
  void prepare_changes(CompiledPart& part, Context& context);

  int outputs_;
  Reservation memory_;
  /// Those that the parts use: first those that trees ask about, one for each of `cuts_`.
  std::vector<const Feature*> features_;
  std::vector<scoring_kernels::CutIndex> cuts_;
  std::vector<CompiledPart> parts_;
  std::vector<double> values_;
  std::vector<std::uint8_t> bins_;
  std::vector<float> credits_;
};

}  // namespace bayes
