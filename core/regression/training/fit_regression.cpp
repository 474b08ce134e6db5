#include "regression/training/fit_regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/members.hpp"
#include "regression/residuals.hpp"
#include "regression/training/booster.hpp"
#include "regression/training/feature_choice.hpp"
#include "regression/training/linear_terms.hpp"
#include "regression/training/parts.hpp"
#include "regression/training/stacking.hpp"

namespace bayes {
namespace {

constexpr double few_cases = 3000;
/// From this many on, an eighth of the cases is enough to hold out, and is hardly missed.
constexpr double many_cases = 60'000;
/// More rows bear a few more trees than the bags chose.
constexpr double refit_tree_factor = 1.1;
/// Bounds the size of a model with many classes.
constexpr int most_numbers_per_tree = 4096;
/// Members' weights have a prior with a standard deviation of 1/4.
constexpr double stack_strength = 16;
/// A member with less weight is not worth its time in scoring.
constexpr double least_member_weight = 0.03;
constexpr double least_product_weight = 0.7;
constexpr std::size_t most_stacked_rows = 65'536;
/// A log scale is tried when the standard deviation is at least this share of the mean.
constexpr double least_variation = 0.1;

bool has_whole(Effort effort) {
  return effort == Effort::thorough || effort == Effort::quick;
}

enum class TreeRole : std::uint8_t { alone, after_linear_terms, scale_of_errors };

/// These were chosen on the benchmark's tuning tables.
TreeGrowth growth_for(TreeRole role, Effort effort, const Design& design, int outputs) {
  const auto rows = static_cast<double>(design.rows());
  const auto features = static_cast<double>(std::ranges::count_if(
      design.features(), [](const Feature& feature) { return !feature.cuts.empty(); }));
  const bool is_small = rows < few_cases;
  int depth = 5;
  for (const double enough : {few_cases, 10'000.0, many_cases}) depth += rows < enough ? 0 : 1;
  while (outputs << depth > most_numbers_per_tree) --depth;
  if (role == TreeRole::after_linear_terms) depth -= 2;
  if (role == TreeRole::scale_of_errors) depth -= 3;
  const double haste = effort == Effort::cross_fitted           ? 1.5
                       : effort == Effort::thorough && is_small ? 0.5
                                                                : 1;
  return {.depth = depth,
          .rate = 0.1 * haste,
          .ramp_trees = 50 / haste,
          .highest_rate = 0.3,
          .most_trees = effort == Effort::cross_fitted ? 80
                        : effort == Effort::quick      ? 160
                        : is_small                     ? 400
                                                       : 300,
          .ridge = 2,
          .features = static_cast<int>(std::ceil(1.5 * std::sqrt(features))),
          .groups = 16,
          .sampled_rows = std::min(0.6 * rows, 30 * std::sqrt(rows))};
}

/// One fit's share in the regression.
struct Member {
  /// What its trees, if it has any, were grown on top of.
  const BaggedFit* start;
  const BaggedFit* fit;
  TreeRole role;
  Loss loss;
  double prior;
  double weight = 0;
  /// From all rows.
  RegressionPart whole{};

  /// Whether the fit gives the logarithm of the number.
  bool is_log() const { return loss == Loss::poisson; }
};

class RegressionLearner {
 public:
  RegressionLearner(const Cases& cases, Effort effort, std::uint64_t seed, Context& context)
      : cases_(cases),
        effort_(effort),
        context_(context),
        random_(seed),
        bags_(bags_for(cases, effort)),
        design_(Design::measuring(cases, choose_features(cases, context), context)),
        blank_{.classes = cases.classes,
               .evidence = std::accumulate(cases.weights.begin(), cases.weights.end(), 0.0)} {
    for (const InputColumn& column : cases.inputs) blank_.inputs.push_back(column.input);
  }

  std::optional<FittedRegression> run() {
    const auto has_cuts = [](const Feature& feature) { return !feature.cuts.empty(); };
    if (std::ranges::none_of(design_.features(), has_cuts) || !code_targets()) return std::nullopt;
    const Objective plain = objective(plain_loss(blank_));
    const BaggedFit constant = fit_constant(plain, bags_, context_);
    const BaggedFit linear = fit_linear_terms(plain, bags_, context_);
    const BaggedFit trees = grow(plain, constant, TreeRole::alone);
    std::optional<BaggedFit> log_linear;
    if (may_take_logs_) log_linear = fit_linear_terms(objective(Loss::poisson), bags_, context_);
    const bool takes_logs = log_linear && squared_loss_of_logs(*log_linear) < linear.loss;
    const BaggedFit& better_linear = takes_logs ? *log_linear : linear;
    const Loss better_loss = takes_logs ? Loss::poisson : plain.loss;
    const BaggedFit both =
        grow(objective(better_loss), better_linear, TreeRole::after_linear_terms);
    members_ = {{&constant, &trees, TreeRole::alone, plain.loss, 0.5},
                {&better_linear, &both, TreeRole::after_linear_terms, better_loss, 0.5},
                {&linear, &linear, TreeRole::after_linear_terms, plain.loss, 0}};
    const std::vector<float> scores = weigh_members(plain, constant);
    if (has_whole(effort_)) fit_members_on_all_rows();
    if (is_number() && effort_ != Effort::nuisance) fit_spread(scores);

    FittedRegression fitted{.memory = Reservation(context_.memory())};
    const auto counted = [&](Regression regression) {
      fitted.memory.resize(static_cast<double>(fitted.memory.bytes() + heap_bytes(regression)),
                           "a regression");
      return regression;
    };
    if (has_whole(effort_)) fitted.whole = counted(assemble(constant, std::nullopt));
    for (int bag = 0; bag < bags_; ++bag)
      fitted.held_out.push_back(counted(assemble(constant, bag)));
    return fitted;
  }

 private:
  bool is_number() const { return cases_.classes.empty(); }
  Objective objective(Loss loss) const { return {design_, loss, blank_.outputs(), targets_}; }

  BaggedFit grow(const Objective& objective, const BaggedFit& start, TreeRole role) {
    return boost(objective, start, growth_for(role, effort_, design_, objective.outputs), random_(),
                 context_);
  }

  /// False when a number is constant.
  bool code_targets() {
    std::vector<double> targets = cases_.targets;
    if (is_number()) {
      const PlausibleRange range = plausible_range(targets, context_);
      const std::optional<Scaling> scaling =
          scaling_within(range, targets, cases_.weights, context_);
      if (!scaling) return false;
      const auto [least, most] = std::ranges::minmax(targets);
      // A number that has never changed its sign, or been 0, is not expected to.
      blank_.low = least >= 0 ? std::max(range.low, least / 2) : range.low;
      blank_.high = most <= 0 ? std::min(range.high, most / 2) : range.high;
      blank_.scaling = *scaling;
      may_take_logs_ = least >= 0 && blank_.scaling.unit >= least_variation * blank_.scaling.centre;
      if (may_take_logs_) blank_.scaling.centre = 0;
      for (double& target : targets)
        target = blank_.scaling.coded(std::clamp(target, blank_.low, blank_.high));
    }
    targets_ = design_.by_row(targets);
    return true;
  }

  std::vector<float> exponentials(std::vector<float> scores) const {
    const auto highest = static_cast<float>(blank_.scaling.coded(blank_.high));
    for (float& score : scores) score = std::min(std::exp(score), highest);
    return scores;
  }

  double squared_loss_of_logs(const BaggedFit& fit) const {
    const std::vector<float> numbers = exponentials(fit.scores);
    double loss = 0;
    for (int bag = 0; bag < bags_; ++bag)
      loss += objective(Loss::squared).loss_of_fold(numbers, bag, context_);
    return loss;
  }

  std::size_t rows_before_fold(int fold) const {
    const auto beyond = std::ranges::find(design_.chunks(), fold, &Chunk::fold);
    return beyond == design_.chunks().end() ? design_.rows() : beyond->first;
  }

  /// Sets the members' weights, and returns the scores of all rows under them.
  std::vector<float> weigh_members(const Objective& plain, const BaggedFit& constant) {
    const Reservation memory = context_.reserve(
        static_cast<double>((2 * members_.size() + 6) * constant.memory.bytes()), "a regression");
    Stack all{plain.loss, plain.outputs, targets_, design_.weights(), constant.scores};
    std::vector<double> weights;
    for (const Member& member : members_) {
      std::vector<float>& scores = all.members.emplace_back(
          member.is_log() ? exponentials(member.fit->scores) : member.fit->scores);
      std::ranges::transform(scores, all.base, scores.begin(), std::minus());
      weights.push_back(member.prior);
    }
    Stack held_out = all;
    const std::size_t rows =
        std::min(rows_before_fold(bags_), padded(most_stacked_rows / plain.outputs));
    held_out.targets.resize(rows);
    held_out.weights.resize(rows);
    held_out.base.resize(rows * plain.width());
    weights = fit_stack(held_out, weights, stack_strength, context_);
    double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::ranges::replace_if(
        weights, [&](double weight) { return weight < least_member_weight * total; }, 0);
    // Any other total adds a constant, which would swamp the small values of a product.
    if (total > least_product_weight && std::ranges::any_of(members_, &Member::is_log)) total = 1;
    const double kept = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t index = 0; index < weights.size(); ++index)
      members_[index].weight = weights[index] *= kept > 0 ? total / kept : 0;
    return all.scores(weights);
  }

  /// One forest from all rows predicts as well as the bags' together, and is scored in a fraction
  /// of their time. A single bag has seen nearly all rows already.
  void fit_members_on_all_rows() {
    const std::uint64_t seed = random_();
    context_.parallel_for(members_.size(), [&](std::size_t index, int) {
      Member& member = members_[index];
      if (member.weight == 0) return;
      if (!refits_) {
        member.whole = member.fit->mean_of_bags();
        return;
      }
      const auto trees = static_cast<double>(member.fit->trees());
      member.whole =
          boost_on_all_rows(objective(member.loss), member.start->mean_of_bags(),
                            growth_for(member.role, effort_, design_, blank_.outputs()),
                            std::lround(refit_tree_factor * trees), seed + index, context_);
    });
  }

  /// `scores` are the predictions of the rows.
  void fit_spread(std::span<const float> scores) {
    std::vector<double> predictions = design_.by_case(scores);
    for (double& prediction : predictions) {
      prediction = std::clamp(blank_.scaling.centre + blank_.scaling.unit * prediction, blank_.low,
                              blank_.high);
    }
    design_.set_predictions(cases_, predictions, context_);
    for (double& prediction : predictions) prediction = blank_.scaling.coded(prediction);
    std::vector<float> errors = design_.by_row(predictions);
    std::ranges::transform(targets_, errors, errors.begin(), std::minus());

    // The root of an error's size has no long tail for a few rows to rule the fit with.
    constexpr float least_error = 1e-6F;
    std::vector<float> roots(errors.size());
    std::ranges::transform(errors, roots.begin(),
                           [](float error) { return std::sqrt(std::abs(error) + least_error); });
    const Objective sizes{design_, Loss::gamma, 1, roots};
    const BaggedFit fit =
        grow(sizes, fit_constant(sizes, bags_, context_), TreeRole::scale_of_errors);
    Spread& spread = blank_.spread.emplace();
    add_part(spread.log_scale, fit.mean_of_bags(), 2);
    for (const RegressionPart& bag : fit.bags) add_part(bags_log_scales_.emplace_back(), bag, 2);
    // One bag's scale is rougher than that of all together, which have seen the row. The scale of a
    // new row lies between.
    std::vector<float> log_scales = fit.scores;
    const std::vector<float> seen = refits_ && !cases_.begins_with_latest
                                        ? scores_of(fit.mean_of_bags(), sizes, context_)
                                        : fit.scores;
    std::ranges::transform(log_scales, seen, log_scales.begin(), std::plus());

    std::vector<WeightedValue> residuals;
    for (std::size_t row = 0, rows = rows_before_fold(cases_.begins_with_latest ? 1 : bags_);
         row < rows; ++row) {
      if (design_.weights()[row] > 0)
        residuals.push_back({errors[row] / std::exp(log_scales[row]), design_.weights()[row]});
    }
    spread.residuals = residual_quantiles(residuals, context_);
    const double narrowing = narrowing_by_all_rows();
    for (double& residual : spread.residuals) residual *= narrowing;
  }

  /// Held-out errors are those of fits that lack a fold. If the noise has the variance s and a
  /// fit's own error v, its loss is s + v on new rows and about s - v / 2 on its own, and v falls
  /// as one over the rows.
  double narrowing_by_all_rows() const {
    const Member& main = *std::ranges::max_element(members_, {}, &Member::weight);
    if (!refits_ || cases_.begins_with_latest || !(main.fit->loss > 0)) return 1;
    const Objective own = objective(main.loss);
    const std::vector<float> scores = scores_of(main.fit->bags.front(), own, context_);
    double seen = 0;
    for (int fold = 1; fold < cases_.folds(); ++fold)
      seen += own.loss_of_fold(scores, fold, context_);
    const double seen_share = std::min(seen / (cases_.folds() - 1) / (main.fit->loss / bags_), 1.0);
    return std::sqrt(1 - (1 - seen_share) / 1.5 / cases_.folds());
  }

  /// One bag as its held-out fold may see it, or else the whole.
  Regression assemble(const BaggedFit& constant, std::optional<int> only_bag) const {
    Regression regression = blank_;
    regression.features = design_.features();
    if (only_bag && regression.spread) regression.spread->log_scale = bags_log_scales_[*only_bag];
    for (std::size_t feature = 0; only_bag && feature < regression.features.size(); ++feature) {
      const auto& tables = design_.column(feature).fold_tables;
      if (!tables.empty()) regression.features[feature].table = tables[*only_bag];
    }
    RegressionPart plain = constant.bags.front();
    std::optional<RegressionPart> logs;
    for (const Member& member : members_) {
      if (member.weight == 0) continue;
      add_part(plain, constant.bags.front(), -member.weight);
      if (member.is_log()) logs = {.weight = member.weight};
      add_part(member.is_log() ? *logs : plain,
               only_bag ? member.fit->bags[*only_bag] : member.whole,
               member.is_log() ? 1 : member.weight);
    }
    regression.parts.push_back(std::move(plain));
    if (logs) regression.parts.push_back(std::move(*logs));
    for (RegressionPart& part : regression.parts) {
      if (!part.terms.empty()) part.terms.resize(regression.features.size());
    }
    drop_unused_cuts(regression);
    return regression;
  }

  const Cases& cases_;
  Effort effort_;
  Context& context_;
  Random random_;
  int bags_;
  bool refits_ = has_whole(effort_) && static_cast<double>(cases_.size()) < many_cases;
  Design design_;
  /// What all the regressions that are assembled have in common.
  Regression blank_;
  std::vector<float> targets_;
  bool may_take_logs_ = false;
  std::vector<Member> members_;
  std::vector<RegressionPart> bags_log_scales_;
};

}  // namespace

/// Each steadies the choices, and costs one more fit.
int bags_for(const Cases& cases, Effort effort) {
  const auto count = static_cast<double>(cases.size());
  if (!has_whole(effort)) return cases.folds();
  if (effort == Effort::quick)
    return count < few_cases / 3 ? cases.folds() : count < few_cases ? 2 : 1;
  if (count < few_cases) return cases.folds();
  return count < many_cases ? 2 : 1;
}

int folds_for(double cases) {
  return cases < many_cases ? 4 : 8;
}

double training_bytes_per_case(std::size_t inputs, std::size_t classes) {
  // About two features an input, and two dozen copies of the scores.
  return static_cast<double>(10 * inputs + 100 +
                             24 * sizeof(float) *
                                 score_width(classes > 2 ? static_cast<int>(classes) : 1));
}

std::optional<FittedRegression> fit_regression(const Cases& cases, Effort effort,
                                               std::uint64_t seed, Context& context) {
  return RegressionLearner(cases, effort, seed, context).run();
}

}  // namespace bayes
