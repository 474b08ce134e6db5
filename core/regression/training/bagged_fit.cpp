#include "regression/training/bagged_fit.hpp"

#include <algorithm>

#include "regression/training/parts.hpp"
#include "regression/training/running_fit.hpp"
#include "regression/training/training_kernels.hpp"

namespace bayes {

void BaggedFit::take_scores(const Objective& objective, int bag, std::span<const float> all) {
  const std::size_t width = objective.width();
  for (const Chunk& chunk : objective.design.chunks()) {
    if ((chunk.fold < bag_count() ? chunk.fold : 0) == bag)
      std::copy_n(&all[chunk.first * width], chunk.rows * width, &scores[chunk.first * width]);
  }
}

RegressionPart BaggedFit::mean_of_bags() const {
  RegressionPart mean;
  for (const RegressionPart& bag : bags) add_part(mean, bag, 1.0 / bag_count());
  return mean;
}

BaggedFit fit_constant(const Objective& objective, int bags, Context& context) {
  const RegressionPart constant{.intercepts = objective.constant_scores()};
  BaggedFit fit{.bags = std::vector(bags, constant)};
  fit.memory = context.reserve(
      static_cast<double>(sizeof(float) * objective.design.rows() * objective.width()),
      "the scores of a regression");
  fit.scores = scores_of(constant, objective, context);
  for (int bag = 0; bag < bags; ++bag) fit.loss += objective.loss_of_fold(fit.scores, bag, context);
  return fit;
}

std::vector<float> scores_of(const RegressionPart& part, const Objective& objective,
                             Context& context) {
  namespace kernels = training_kernels;
  const Design& design = objective.design;
  const int outputs = objective.outputs;
  const std::size_t width = objective.width();
  const std::vector<float> intercepts = in_lanes<double>(part.intercepts, outputs);
  std::vector<float> scores(design.rows() * width);
  for (std::size_t row = 0; row < design.rows(); ++row)
    std::ranges::copy(intercepts, &scores[row * width]);
  const auto for_each_chunk = [&](const auto& add) {
    context.poll();
    for (const Chunk& chunk : design.chunks()) add(chunk, &scores[chunk.first * width]);
  };
  for (std::size_t feature = 0; feature < part.terms.size(); ++feature) {
    const std::vector<float> terms = in_lanes<double>(part.terms[feature], outputs);
    const FeatureColumn& column = design.column(feature);
    for_each_chunk([&](const Chunk& chunk, float* sums) {
      if (terms.empty()) return;
      if (column.level_count > 0) {
        kernels::add_levels(&column.levels[chunk.first], terms.data(), chunk.rows, outputs, sums);
      } else if (!column.standardised.empty()) {
        kernels::add_slopes(&column.standardised[chunk.first], terms.data(), chunk.rows, outputs,
                            sums);
      }
    });
  }
  std::vector<std::uint8_t> leaves(Chunk::most_rows);
  for (const Forest& forest : part.forests) {
    const std::size_t per_tree = static_cast<std::size_t>(outputs) << forest.depth;
    for (std::size_t tree = 0; tree < forest.trees(); ++tree) {
      const std::vector<float> values = in_lanes(
          std::span(forest.leaves).subspan(tree * per_tree, per_tree), outputs, forest.step);
      for_each_chunk([&](const Chunk& chunk, float* sums) {
        find_leaves(design, TreeQuestions::of(forest, tree), chunk, leaves.data());
        kernels::add_leaves(leaves.data(), values.data(), chunk.rows, outputs, sums);
      });
    }
  }
  return scores;
}

}  // namespace bayes
