#include "regression/training/running_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "regression/training/training_kernels.hpp"

namespace bayes {

void find_leaves(const Design& design, TreeQuestions tree, const Chunk& chunk,
                 std::uint8_t* leaves) {
  std::fill_n(leaves, chunk.rows, 0);
  for (std::size_t level = 0; level < tree.features.size(); ++level) {
    training_kernels::descend(&design.column(tree.features[level]).bins[chunk.first],
                              tree.cuts[level], chunk.rows, leaves);
  }
}

RunningFit::RunningFit(const Objective& objective, std::vector<float> scores, int held_out_fold,
                       Context& context)
    : objective_(objective), context_(context), scores_(std::move(scores)) {
  for (const Chunk& chunk : objective.design.chunks())
    (chunk.fold == held_out_fold ? held_out_chunks_ : training_chunks_).push_back(chunk);
  const std::size_t rows = objective.design.rows();
  const std::size_t width = derivative_width(objective.outputs);
  const std::size_t totals = training_chunks_.size() * (2 * objective.width() << max_tree_depth);
  memory_ = context.reserve(
      static_cast<double>(sizeof(float) * (rows * (objective.width() + width + 2) + totals)),
      "the trees of a regression");
  derivatives_.resize(rows * width);
  sizes_.resize(rows);
  leaves_.resize(rows);
  size_totals_.resize(training_chunks_.size());
  context.parallel_for(training_chunks_.size(),
                       [&](std::size_t index, int) { differentiate_chunk(index); });
}

void RunningFit::differentiate_chunk(std::size_t index) {
  const Chunk& chunk = training_chunks_[index];
  const int outputs = objective_.outputs;
  differentiate(objective_.loss, outputs,
                objective_.rows_of(chunk, &scores_[chunk.first * objective_.width()]), false,
                &derivatives_[chunk.first * derivative_width(outputs)], &sizes_[chunk.first]);
  size_totals_[index] = training_kernels::total_of(&sizes_[chunk.first], chunk.rows);
}

double RunningFit::total_size() const {
  return std::accumulate(size_totals_.begin(), size_totals_.end(), 0.0);
}

std::span<const float> RunningFit::total_leaves(TreeQuestions tree) {
  const Design& design = objective_.design;
  const std::size_t per_chunk = 2 * objective_.width() << tree.features.size();
  leaf_totals_.resize(training_chunks_.size() * per_chunk);
  context_.parallel_for(training_chunks_.size(), [&](std::size_t index, int) {
    const Chunk& chunk = training_chunks_[index];
    float* totals = &leaf_totals_[index * per_chunk];
    std::fill_n(totals, per_chunk, 0.0F);
    find_leaves(design, tree, chunk, &leaves_[chunk.first]);
    training_kernels::total_leaves(
        &leaves_[chunk.first], &derivatives_[chunk.first * derivative_width(objective_.outputs)],
        &design.weights()[chunk.first], chunk.rows, objective_.outputs, totals);
  });
  for (std::size_t index = 1; index < training_chunks_.size(); ++index) {
    for (std::size_t at = 0; at < per_chunk; ++at)
      leaf_totals_[at] += leaf_totals_[index * per_chunk + at];
  }
  return std::span(leaf_totals_).first(per_chunk);
}

void RunningFit::add_leaves(TreeQuestions tree, std::span<const float> values) {
  const std::size_t training = training_chunks_.size();
  context_.parallel_for(training + held_out_chunks_.size(), [&](std::size_t index, int) {
    const Chunk& chunk =
        index < training ? training_chunks_[index] : held_out_chunks_[index - training];
    if (index >= training) find_leaves(objective_.design, tree, chunk, &leaves_[chunk.first]);
    training_kernels::add_leaves(&leaves_[chunk.first], values.data(), chunk.rows,
                                 objective_.outputs, &scores_[chunk.first * objective_.width()]);
    if (index < training) differentiate_chunk(index);
  });
}

float longest_step(Loss loss) {
  return loss == Loss::squared ? HUGE_VALF : 2;
}

}  // namespace bayes
