#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "regression/training/design.hpp"

namespace bayes {

/// The questions of one tree.
struct TreeQuestions {
  std::span<const int> features;
  std::span<const int> cuts;

  static TreeQuestions of(const Forest& forest, std::size_t tree) {
    return {std::span(forest.features).subspan(tree * forest.depth, forest.depth),
            std::span(forest.cuts).subspan(tree * forest.depth, forest.depth)};
  }
};

/// Each row's leaf in one tree.
void find_leaves(const Design& design, TreeQuestions tree, const Chunk& chunk,
                 std::uint8_t* leaves);

/// The scores of all rows while trees are added to them one by one, and the derivatives of the loss
/// on the rows that are not held out.
class RunningFit {
 public:
  /// The fold of a fit that holds nothing out.
  static constexpr int no_fold = -1;

  RunningFit(const Objective& objective, std::vector<float> scores, int held_out_fold,
             Context& context);

  std::span<const float> scores() const { return scores_; }
  std::span<const float> derivatives() const { return derivatives_; }
  /// How far each row is from being fitted, and the sum of that.
  std::span<const float> sizes() const { return sizes_; }
  double total_size() const;
  const std::vector<Chunk>& training_chunks() const { return training_chunks_; }

  /// The sums over each leaf, as `training_kernels::total_leaves` lays them out.
  std::span<const float> total_leaves(TreeQuestions tree);
  /// Adds the same tree's values, which are by leaf and lane.
  void add_leaves(TreeQuestions tree, std::span<const float> values);

 private:
  void differentiate_chunk(std::size_t index);

  const Objective& objective_;
  Context& context_;
  Reservation memory_;
  std::vector<Chunk> training_chunks_;
  std::vector<Chunk> held_out_chunks_;
  std::vector<float> scores_;
  std::vector<float> derivatives_;
  std::vector<float> sizes_;
  std::vector<std::uint8_t> leaves_;
  /// By training chunk.
  std::vector<double> size_totals_;
  std::vector<float> leaf_totals_;
};

/// The longest step that a leaf or a term may take. In log-odds or logarithms, a longer one would
/// trust the curvature too far.
float longest_step(Loss loss);

}  // namespace bayes
