#include "regression/training/part_refresh.hpp"

#include <algorithm>
#include <cmath>

#include "regression/training/bagged_fit.hpp"
#include "regression/training/running_fit.hpp"

namespace bayes {
namespace {

constexpr double leaf_ridge = 2;
/// Levels with few rows were shrunk when they were learned, and must be again.
constexpr double term_ridge = 3;

int rounded_leaf(double steps, Random& random) {
  return static_cast<int>(
      std::clamp<double>(std::floor(steps + random.uniform()), -max_leaf_steps, max_leaf_steps));
}

/// The linear terms of one feature, or without one the intercepts, as some rows see them.
class TermRows {
 public:
  TermRows(const Objective& objective, std::optional<std::size_t> feature)
      : objective_(objective), column_(feature ? &objective.design.column(*feature) : nullptr) {}

  int levels() const { return column_ == nullptr ? 0 : column_->level_count; }

  /// By term: the gradient of each output, and then the curvature.
  std::vector<double> totals(std::span<const float> scores, Context& context) const {
    const std::size_t outputs = objective_.outputs;
    const std::size_t width = derivative_width(objective_.outputs);
    std::vector<double> sums((levels() + 1) * (outputs + 1));
    std::vector<float> derivatives;
    for (const Chunk& chunk : objective_.design.chunks()) {
      context.poll();
      derivatives.resize(chunk.rows * width);
      differentiate(objective_.loss, objective_.outputs,
                    objective_.rows_of(chunk, &scores[chunk.first * objective_.width()]), false,
                    derivatives.data());
      for (std::size_t place = 0; place < chunk.cases; ++place) {
        const double factor = factor_of(chunk.first + place);
        double* sum = &sums[term_of(chunk.first + place) * (outputs + 1)];
        for (std::size_t output = 0; output < outputs; ++output)
          sum[output] += factor * derivatives[place * width + output];
        sum[outputs] += factor * factor * derivatives[place * width + width - 1];
      }
    }
    return sums;
  }

  /// `steps` are by term and output.
  void add(std::span<const double> steps, std::span<float> scores, Context& context) const {
    const std::size_t outputs = objective_.outputs;
    for_each_step(objective_.design.rows(), context, [&](std::size_t row) {
      for (std::size_t output = 0; output < outputs; ++output) {
        scores[row * objective_.width() + output] +=
            static_cast<float>(factor_of(row) * steps[term_of(row) * outputs + output]);
      }
    });
  }

 private:
  std::size_t term_of(std::size_t row) const { return levels() > 0 ? column_->levels[row] : 0; }
  double factor_of(std::size_t row) const {
    return column_ == nullptr || levels() > 0 ? 1 : column_->standardised[row];
  }

  const Objective& objective_;
  const FeatureColumn* column_;
};

class PartRefresh {
 public:
  PartRefresh(RegressionPart& part, const Objective& later, const Objective& stand_ins,
              const PastCases& past, Random& random, Context& context)
      : part_(part),
        later_(later),
        stand_ins_(stand_ins),
        past_(past),
        random_(random),
        context_(context),
        outputs_(later.outputs),
        memory_(
            context.reserve(static_cast<double>(3 * sizeof(float) * later.width() *
                                                (later.design.rows() + stand_ins.design.rows())),
                            "updating a regression")),
        scores_(scores_of(part, later, context)),
        first_scores_(scores_of(part, stand_ins, context)),
        moved_scores_(first_scores_),
        past_curvature_(TermRows(stand_ins, std::nullopt).totals(first_scores_, context).back()) {}

  void run() && {
    // Levels go first, so that what is special about a new one is not spread over all rows.
    for (const bool has_levels : {true, false}) {
      for (std::size_t feature = 0; feature < part_.terms.size(); ++feature) {
        if (!part_.terms[feature].empty() &&
            (later_.design.column(feature).level_count > 0) == has_levels)
          move_terms(part_.terms[feature], feature);
      }
    }
    move_terms(part_.intercepts, std::nullopt);
    double trees = 0;
    for (const Forest& forest : part_.forests) trees += static_cast<double>(forest.trees());
    Fits fits{{later_, std::move(scores_), RunningFit::no_fold, context_},
              {stand_ins_, std::move(first_scores_), RunningFit::no_fold, context_},
              {stand_ins_, std::move(moved_scores_), RunningFit::no_fold, context_}};
    for (Forest& forest : part_.forests) {
      for (std::size_t tree = 0; tree < forest.trees(); ++tree)
        move_leaves(forest, tree, std::sqrt(trees / 2), fits);
    }
  }

 private:
  struct Fits {
    RunningFit later;
    /// Of the stand-ins, before any move and now.
    RunningFit first;
    RunningFit moved;
  };

  /// Several classes share one curvature, which is at least twice that of any one.
  double of_one_output(double curvature) const { return outputs_ > 1 ? curvature / 2 : curvature; }

  double newton_step(double gradient, double curvature) const {
    const double longest = longest_step(later_.loss);
    return std::clamp(-gradient / curvature, -longest, longest);
  }

  void move_terms(std::vector<double>& terms, std::optional<std::size_t> feature) {
    const TermRows later(later_, feature);
    const TermRows stand_ins(stand_ins_, feature);
    const std::vector<double> added = later.totals(scores_, context_);
    const std::vector<double> first = stand_ins.totals(first_scores_, context_);
    const std::vector<double> moved = stand_ins.totals(moved_scores_, context_);
    // The stand-ins are too few to show every level.
    std::vector<double> shares;
    if (feature) shares = past_.level_shares[later_.design.features()[*feature].input];
    if (later.levels() == 0) shares.clear();
    shares.resize(later.levels() + 1, 1.0 / std::max(later.levels(), 1));
    std::vector<double> steps(terms.size());
    for (std::size_t term = 0; term < shares.size(); ++term) {
      const std::size_t at = term * (outputs_ + 1);
      const double past = std::max(first[at + outputs_], shares[term] * past_curvature_);
      for (std::size_t output = 0; output < outputs_; ++output) {
        terms[term * outputs_ + output] += steps[term * outputs_ + output] =
            newton_step(added[at + output] + moved[at + output] - first[at + output],
                        of_one_output(added[at + outputs_] + past) + term_ridge);
      }
    }
    later.add(steps, scores_, context_);
    stand_ins.add(steps, moved_scores_, context_);
  }

  void move_leaves(Forest& forest, std::size_t tree, double stiffness, Fits& fits) {
    const std::size_t width = later_.width();
    const std::size_t leaves = std::size_t{1} << forest.depth;
    const TreeQuestions questions = TreeQuestions::of(forest, tree);
    const std::span<const float> added = fits.later.total_leaves(questions);
    const std::span<const float> first = fits.first.total_leaves(questions);
    const std::span<const float> moved = fits.moved.total_leaves(questions);
    std::vector<float> moves(leaves * width);
    for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
      int& code = forest.covers[tree * leaves + leaf];
      const double cover = past_.decay * cover_of(code);
      const double added_cover = added[2 * width * leaf + derivative_width(later_.outputs) - 1];
      if (added_cover > 0 || past_.decay < 1)
        code = cover_code(cover + added_cover, random_.uniform());
      for (std::size_t output = 0; output < outputs_ && forest.step != 0; ++output) {
        const std::size_t at = 2 * width * leaf + output;
        const double step = newton_step(added[at] + moved[at] - first[at],
                                        std::max(added[at + width] + moved[at + width], 0.0F) +
                                            stiffness * (of_one_output(cover) + leaf_ridge));
        int& steps = forest.leaves[(tree * leaves + leaf) * outputs_ + output];
        const int before = std::exchange(steps, rounded_leaf(steps + step / forest.step, random_));
        moves[leaf * width + output] = static_cast<float>((steps - before) * forest.step);
      }
    }
    fits.later.add_leaves(questions, moves);
    fits.moved.add_leaves(questions, moves);
  }

  RegressionPart& part_;
  const Objective& later_;
  const Objective& stand_ins_;
  const PastCases& past_;
  Random& random_;
  Context& context_;
  std::size_t outputs_;
  Reservation memory_;
  std::vector<float> scores_;
  std::vector<float> first_scores_;
  std::vector<float> moved_scores_;
  double past_curvature_;
};

}  // namespace

void refresh_part(RegressionPart& part, const Objective& later, const Objective& stand_ins,
                  const PastCases& past, Random& random, Context& context) {
  PartRefresh(part, later, stand_ins, past, random, context).run();
}

}  // namespace bayes
