#include "regression/training/booster.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "regression/training/parts.hpp"
#include "regression/training/running_fit.hpp"
#include "regression/training/training_kernels.hpp"

namespace bayes {
namespace {

namespace kernels = training_kernels;

/// This share of a row's chance follows its weight, so that well-fitted rows still count.
constexpr double even_share = 0.2;
/// The held-out loss is measured after each round, of at least this many trees and otherwise of
/// this share of those so far.
constexpr int fewest_round_trees = 6;
constexpr double round_share = 0.15;

/// The rounds without a gain after which growth ends.
constexpr int most_idle_rounds = 2;
/// Trees cost time on every row that is scored, so each must save this share of the loss. A loss
/// near 0 counts as `least_loss_share` of the first.
constexpr double price_of_tree = 2e-5;
constexpr double least_loss_share = 0.01;

/// Grows one bag's trees.
class Booster {
 public:
  Booster(const Objective& objective, const RegressionPart& start, int held_out_fold,
          const TreeGrowth& growth, Random random, Context& context);

  void grow_tree() {
    sample_rows();
    for (int level = 0; level < growth_.depth; ++level) choose_question(level);
    fit_leaves();
  }
  std::span<const float> scores() const { return fit_.scores(); }
  /// The first so many.
  Forest forest(std::size_t trees) const;

 private:
  void sample_rows();
  const std::uint8_t* sampled_bins(int feature);
  void choose_question(int level);
  void fit_leaves();

  const Objective& objective_;
  const Design& design_;
  TreeGrowth growth_;
  Random random_;
  Context& context_;
  Reservation memory_;
  Reservation tree_memory_;
  RunningFit fit_;
  double training_weight_ = 0;
  /// Those that trees may split on, shuffled as they are drawn.
  std::vector<int> features_;

  std::vector<std::uint32_t> sample_;
  std::vector<float> sample_derivatives_;
  std::vector<std::uint8_t> sample_leaves_;
  /// By feature; empty until this tree needs it.
  std::vector<std::vector<std::uint8_t>> sample_bins_;
  std::vector<kernels::Candidate> candidates_;
  /// By thread.
  std::vector<std::vector<float>> histograms_;

  /// Its leaves are in `values_` until they are rounded to steps.
  Forest grown_;
  std::vector<float> values_;
};

Booster::Booster(const Objective& objective, const RegressionPart& start, int held_out_fold,
                 const TreeGrowth& growth, Random random, Context& context)
    : objective_(objective),
      design_(objective.design),
      growth_(growth),
      random_(random),
      context_(context),
      tree_memory_(context.memory()),
      fit_(objective, scores_of(start, objective, context), held_out_fold, context),
      sample_bins_(design_.features().size()),
      histograms_(context.threads()),
      grown_{.depth = growth.depth} {
  for (const Chunk& chunk : fit_.training_chunks()) {
    const float* weights = &design_.weights()[chunk.first];
    training_weight_ = std::accumulate(weights, weights + chunk.rows, training_weight_);
  }
  for (int feature = 0; feature < std::ssize(design_.features()); ++feature) {
    if (!design_.column(feature).bins.empty()) features_.push_back(feature);
  }
  growth_.features = std::min(growth.features, static_cast<int>(features_.size()));
  const double sampled =
      std::min(1.1 * growth.sampled_rows + Chunk::most_rows, static_cast<double>(design_.rows()));
  const std::size_t per_row =
      sizeof(float) * (derivative_width(objective.outputs) + 2) + features_.size();
  const std::size_t histograms =
      kernels::histogram_floats(1 << (growth.depth - 1), growth.groups + 1, objective.outputs);
  memory_ = context.reserve(
      sampled * static_cast<double>(per_row) + static_cast<double>(sizeof(float) * histograms),
      "the trees of a regression");
}

void Booster::sample_rows() {
  constexpr double least_size = 1e-20;
  const kernels::Sampling sampling{
      .per_size = static_cast<float>(growth_.sampled_rows * (1 - even_share) /
                                     std::max(fit_.total_size(), least_size)),
      .per_weight = static_cast<float>(growth_.sampled_rows * even_share / training_weight_),
      .seed = static_cast<std::uint32_t>(random_())};
  const std::size_t width = derivative_width(objective_.outputs);
  std::size_t count = 0;
  for (const Chunk& chunk : fit_.training_chunks()) {
    context_.poll();
    if (sample_.size() < padded(count + chunk.rows + 1)) {
      sample_.resize(padded(count + chunk.rows + 1));
      sample_derivatives_.resize(sample_.size() * width);
    }
    count += kernels::sample_rows(sampling, chunk.first, chunk.rows, fit_.sizes().data(),
                                  design_.weights().data(), fit_.derivatives().data(),
                                  objective_.outputs, &sample_[count],
                                  &sample_derivatives_[count * width]);
  }
  std::fill_n(&sample_[count], padded(count) - count, 0);
  std::fill_n(&sample_derivatives_[count * width], (padded(count) - count) * width, 0.0F);
  sample_leaves_.assign(padded(count), 0);
  for (std::vector<std::uint8_t>& bins : sample_bins_) bins.clear();
}

const std::uint8_t* Booster::sampled_bins(int feature) {
  std::vector<std::uint8_t>& sampled = sample_bins_[feature];
  if (sampled.empty()) {
    const std::size_t rows = sample_leaves_.size();
    sampled.resize(rows);
    const std::uint8_t* bins = design_.column(feature).bins.data();
    const std::uint32_t* from = sample_.data();
    std::uint8_t* to = sampled.data();
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) to[row] = bins[from[row]];
  }
  return sampled.data();
}

void Booster::choose_question(int level) {
  candidates_.clear();
  for (std::size_t index = 0; index < static_cast<std::size_t>(growth_.features); ++index) {
    std::swap(features_[index], features_[index + random_.below(features_.size() - index)]);
    const auto last_bin = static_cast<int>(design_.features()[features_[index]].cuts.size());
    int shift = 0;
    while (last_bin >> shift >= growth_.groups) ++shift;
    const int offset = random_.below(1 << shift);
    candidates_.push_back({nullptr, offset, shift, ((last_bin + offset) >> shift) + 1});
  }
  const kernels::Level rows{sample_leaves_.data(), sample_derivatives_.data(),
                            sample_leaves_.size(), 1 << level,
                            objective_.outputs,    static_cast<float>(growth_.ridge)};
  constexpr std::size_t per_pass = kernels::candidates_per_pass;
  const std::size_t passes = (candidates_.size() + per_pass - 1) / per_pass;
  context_.parallel_for(passes, [&](std::size_t pass, int worker) {
    const std::size_t first = pass * candidates_.size() / passes;
    const std::size_t end = (pass + 1) * candidates_.size() / passes;
    for (std::size_t index = first; index < end; ++index)
      candidates_[index].bins = sampled_bins(features_[index]);
    histograms_[worker].resize(kernels::histogram_floats(1 << (growth_.depth - 1),
                                                         growth_.groups + 1, objective_.outputs));
    kernels::find_cuts(rows, std::span(candidates_).subspan(first, end - first),
                       histograms_[worker].data());
  });
  const auto best = std::ranges::max_element(candidates_, {}, &kernels::Candidate::gain);
  grown_.features.push_back(features_[best - candidates_.begin()]);
  grown_.cuts.push_back(best->cut);
  kernels::descend(best->bins, best->cut, sample_leaves_.size(), sample_leaves_.data());
}

void Booster::fit_leaves() {
  const int outputs = objective_.outputs;
  const std::size_t width = objective_.width();
  const std::size_t leaf_count = std::size_t{1} << growth_.depth;
  const TreeQuestions tree = TreeQuestions::of(grown_, grown_.trees() - 1);
  const std::span<const float> leaf_totals = fit_.total_leaves(tree);
  // Lists double as they grow, and the trees are copied as they become a regression.
  constexpr double copies = 5;
  tree_memory_.resize(
      copies * static_cast<double>(sizeof(float) * grown_.trees() * leaf_count * (outputs + 1)),
      "the trees of a regression");
  const auto earlier = static_cast<double>(grown_.trees() - 1);
  const auto rate = static_cast<float>(
      std::min(growth_.rate * (1 + earlier / growth_.ramp_trees), growth_.highest_rate));
  const auto ridge = static_cast<float>(growth_.ridge);
  const float longest = longest_step(objective_.loss);
  std::vector<float> values(leaf_count * width);
  for (std::size_t leaf = 0; leaf < leaf_count; ++leaf) {
    const float* totals = &leaf_totals[2 * width * leaf];
    for (int output = 0; output < outputs; ++output) {
      values[leaf * width + output] =
          std::clamp(-rate * totals[output] / (std::max(totals[width + output], 0.0F) + ridge),
                     -longest, longest);
    }
    values_.insert(values_.end(), &values[leaf * width], &values[leaf * width] + outputs);
    grown_.covers.push_back(cover_code(totals[derivative_width(outputs) - 1]));
  }
  fit_.add_leaves(tree, values);
}

Forest Booster::forest(std::size_t trees) const {
  Forest forest = grown_;
  forest.features.resize(trees * forest.depth);
  forest.cuts.resize(trees * forest.depth);
  forest.covers.resize(trees << forest.depth);
  set_leaves(forest, std::span(values_).first(forest.covers.size() * objective_.outputs));
  return forest;
}

}  // namespace

BaggedFit boost(const Objective& objective, const BaggedFit& start, const TreeGrowth& growth,
                std::uint64_t seed, Context& context) {
  const int bags = start.bag_count();
  BaggedFit fit{.bags = start.bags, .loss = start.loss};
  fit.memory =
      context.reserve(static_cast<double>(start.memory.bytes()), "the scores of a regression");
  fit.scores = start.scores;
  std::vector<std::optional<Booster>> boosters(bags);
  context.parallel_for(bags, [&](std::size_t bag, int) {
    boosters[bag].emplace(objective, start.bags[bag], bag, growth, Random(seed, bag), context);
  });
  int best_trees = 0;
  for (int trees = 0, idle_rounds = 0;
       trees < growth.most_trees && idle_rounds < most_idle_rounds;) {
    const int round = std::min(std::max(fewest_round_trees, static_cast<int>(round_share * trees)),
                               growth.most_trees - trees);
    context.progress("growing trees", static_cast<double>(trees) / growth.most_trees);
    std::vector<double> losses(bags);
    context.parallel_for(bags, [&](std::size_t bag, int) {
      for (int tree = 0; tree < round; ++tree) boosters[bag]->grow_tree();
      losses[bag] = objective.loss_of_fold(boosters[bag]->scores(), static_cast<int>(bag), context);
    });
    trees += round;
    const double loss = std::accumulate(losses.begin(), losses.end(), 0.0);
    const double price =
        price_of_tree * (trees - best_trees) * (fit.loss + least_loss_share * start.loss);
    ++idle_rounds;
    if (!(loss < fit.loss - price)) continue;
    idle_rounds = 0;
    best_trees = trees;
    fit.loss = loss;
    for (int bag = 0; bag < bags; ++bag) fit.take_scores(objective, bag, boosters[bag]->scores());
  }
  for (int bag = 0; bag < bags && best_trees > 0; ++bag)
    fit.bags[bag].forests.push_back(boosters[bag]->forest(best_trees));
  return fit;
}

RegressionPart boost_on_all_rows(const Objective& objective, RegressionPart start,
                                 const TreeGrowth& growth, std::size_t trees, std::uint64_t seed,
                                 Context& context) {
  if (trees == 0) return start;
  Booster booster(objective, start, RunningFit::no_fold, growth, Random(seed), context);
  for (std::size_t tree = 0; tree < trees; ++tree) booster.grow_tree();
  start.forests.push_back(booster.forest(trees));
  return start;
}

}  // namespace bayes
