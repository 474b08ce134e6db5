#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "regression/lanes.hpp"
#include "regression/training/cases.hpp"
#include "regression/training/loss.hpp"

namespace bayes {

/// One feature's values, in the forms that its kind needs; the others are empty.
struct FeatureColumn {
  std::vector<float> standardised{};
  int level_count = 0;
  std::vector<std::uint16_t> levels{};
  std::vector<std::uint8_t> bins{};
  /// Of a statistic: the table that each fold sees.
  std::vector<std::vector<double>> fold_tables{};
};

/// Consecutive rows of one fold, few enough to stay in the cache. Sums are taken chunk by chunk, so
/// they do not depend on which thread takes which.
struct Chunk {
  static constexpr std::size_t most_rows = 4096;

  int fold;
  std::size_t first_case;
  std::size_t cases;
  std::size_t first;
  /// The cases, and then padding of weight 0.
  std::size_t rows;
};

/// The design matrix: the cases' features, coded for the kernels.
class Design {
 public:
  /// Measures the features, and leaves out those that are constant.
  static Design measuring(const Cases& cases, std::vector<Feature> features, Context& context);
  /// Takes the features as they are.
  static Design applying(const Cases& cases, std::vector<Feature> features, Context& context);

  std::size_t rows() const { return weights_.size(); }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  const std::vector<Feature>& features() const { return features_; }
  const FeatureColumn& column(std::size_t feature) const { return columns_[feature]; }
  const std::vector<float>& weights() const { return weights_; }

  /// From one value per case to one per row, and back.
  std::vector<float> by_row(std::span<const double> values) const;
  std::vector<double> by_case(std::span<const float> values) const;

  /// Adds or recodes the feature of kind `prediction`.
  void set_predictions(const Cases& cases, std::span<const double> values, Context& context);

 private:
  Design(const Cases& cases, std::vector<Feature> features, bool measures, Context& context);
  void code(std::size_t feature, const Cases& cases, std::span<const double> values,
            Context& context);

  std::vector<Chunk> chunks_;
  std::vector<float> weights_;
  std::vector<Feature> features_;
  std::vector<FeatureColumn> columns_;
  Reservation memory_;
};

/// What is to be fitted on a design.
struct Objective {
  const Design& design;
  Loss loss;
  int outputs;
  /// By row.
  std::span<const float> targets;

  std::size_t width() const { return score_width(outputs); }
  /// `scores` are the chunk's own.
  ScoredRows rows_of(const Chunk& chunk, const float* scores) const {
    return {scores, &targets[chunk.first], &design.weights()[chunk.first], chunk.rows};
  }
  /// The best constant scores, one for each output.
  std::vector<double> constant_scores() const;
  /// The loss of one fold, given the scores of all rows.
  double loss_of_fold(std::span<const float> scores, int fold, Context& context) const;
};

}  // namespace bayes
