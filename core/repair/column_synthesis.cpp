#include "repair/column_synthesis.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <Eigen/Core>

#include "regression/training/case_scores.hpp"

namespace bayes {
namespace {

constexpr int most_attempts = 10;
/// A donor is the likest of some among those this many places away. A small table allows fewer, or
/// the same one would give all of a row's values.
constexpr std::ptrdiff_t most_reach = 32;
constexpr std::ptrdiff_t most_candidates = 16;

bool lies_in(double value, std::span<const NumberRange> ranges, std::size_t row) {
  return ranges.empty() || !(value < ranges[row].low || value > ranges[row].high);
}

class CategorySynthesizer : public InputSynthesizer {
 public:
  CategorySynthesizer(const SynthesisTask& task, int beside, Context& context)
      : input_(task.input),
        beside_(beside),
        fit_(cross_fit(task.cases, task.predictors, task.cases.inputs[input_].values, true,
                       task.seed, context)) {
    for (std::size_t row = 0; fit_.bags.empty() && row < task.cases.size(); ++row) {
      const double value = task.cases.inputs[input_].values[row];
      if (!std::isnan(value)) donors_.emplace_back(group_of(task.cases, row), value);
    }
    std::ranges::sort(donors_);
  }

  void draw(SyntheticBatch& batch, std::span<const NumberRange> ranges,
            Context& context) const override {
    const CaseScores scores = fit_.bags.empty()
                                  ? CaseScores{}
                                  : score_cases(fit_.bags[batch.fold], batch.cases, false, context);
    const std::size_t outputs = scores.outputs.size() / batch.cases.size();
    std::vector<double> chances;
    for (std::size_t row = 0; row < batch.cases.size() && (outputs > 0 || !donors_.empty());
         ++row) {
      if (outputs > 0)
        write_chances(std::span(scores.outputs).subspan(row * outputs, outputs), chances);
      double& value = batch.cases.inputs[input_].values[row];
      for (int attempt = 0;
           attempt == 0 || (attempt < most_attempts && !lies_in(value, ranges, row)); ++attempt)
        value = outputs > 0 ? fit_.class_values[batch.random.choose(chances)]
                            : donated(group_of(batch.cases, row), batch.random);
    }
  }

 private:
  double group_of(const Cases& cases, std::size_t row) const {
    return beside_ < 0 ? 0 : std::fmax(cases.inputs[beside_].values[row], -HUGE_VAL);
  }

  /// A small group would give its own rows' pairs of values away, so all rows count as a few more
  /// of it.
  double donated(double group, Random& random) const {
    constexpr std::ptrdiff_t rows_of_prior = 10;
    const auto first = std::ranges::lower_bound(donors_, std::pair(group, -HUGE_VAL));
    const auto alike = std::ranges::upper_bound(donors_, std::pair(group, HUGE_VAL)) - first;
    const std::ptrdiff_t lot = random.below(alike + rows_of_prior);
    return (lot < alike ? first[lot] : donors_[random.below(donors_.size())]).second;
  }

  int input_;
  int beside_;
  CrossFit fit_;
  /// By group, and then value.
  std::vector<std::pair<double, double>> donors_;
};

void count_uses(const Regression& regression, std::vector<int>& uses) {
  for (const RegressionPart& part : regression.parts) {
    for (const Forest& forest : part.forests) {
      for (const int feature : forest.features) ++uses[regression.features[feature].input];
    }
  }
}

/// The space between two groups of values that lie far apart, as 0 and the years do. It is a few
/// values wider, since the ends of the groups are extremes too. Empty where there is none.
NumberRange wide_gap(const std::vector<double>& sorted) {
  constexpr std::size_t margin = 5;
  constexpr double least_share = 0.3;
  for (std::size_t place = margin; place + margin < sorted.size(); ++place) {
    if (sorted[place] - sorted[place - 1] >
        least_share * (sorted[sorted.size() - margin] - sorted[margin - 1]))
      return {sorted[place - margin], sorted[place + margin - 1]};
  }
  return {0, 0};
}

class NumberSynthesizer : public InputSynthesizer {
 public:
  NumberSynthesizer(const SynthesisTask& task, int base, const Disclosure& disclosure,
                    const Precision& precision, Context& context)
      : input_(task.input),
        base_(base),
        disclosure_(disclosure),
        precision_(precision),
        range_(disclosure.range().value()),
        donors_(task.cases.folds()) {
    const Cases& cases = task.cases;
    std::vector<double> targets(cases.size());
    for (std::size_t row = 0; row < targets.size(); ++row)
      targets[row] = cases.inputs[input_].values[row] - base_of(cases, row);
    fit_ = cross_fit(cases, task.predictors, targets, false, task.seed, context);
    std::vector<double> sorted;
    std::ranges::copy_if(targets, std::back_inserter(sorted),
                         [](double target) { return std::isfinite(target); });
    std::ranges::sort(sorted);
    if (base < 0) gap_ = wide_gap(sorted);
    choose_axes(cases, task.predictors, context);
    for (int fold = 0; fold < cases.folds(); ++fold) {
      const CaseScores scores =
          fit_.bags.empty() ? CaseScores{} : score_cases(fit_.bags[fold], cases, true, context);
      std::vector<Donor>& donors = donors_[fit_.bags.empty() ? 0 : fold];
      for (std::size_t row = cases.fold_starts[fold]; row < cases.fold_starts[fold + 1]; ++row) {
        if (std::isnan(targets[row])) continue;
        donors.push_back(located(cases, scores, row));
        describe(donors.back(), targets[row], sorted);
        if (twin_ >= 0) donors.back().equals_twin = cases.inputs[twin_].values[row] == targets[row];
      }
      std::ranges::stable_sort(donors, {}, &Donor::prediction);
    }
  }

  void draw(SyntheticBatch& batch, std::span<const NumberRange> ranges,
            Context& context) const override {
    const bool has_fit = !fit_.bags.empty();
    const CaseScores scores =
        has_fit ? score_cases(fit_.bags[batch.fold], batch.cases, true, context) : CaseScores{};
    const std::vector<Donor>& donors = donors_[has_fit ? batch.fold : 0];
    for (std::size_t row = 0; row < batch.cases.size() && !donors.empty(); ++row) {
      const Donor wanted = located(batch.cases, scores, row);
      NumberRange allowed = range_;
      if (!ranges.empty())
        allowed = {std::max(allowed.low, ranges[row].low),
                   std::min(allowed.high, ranges[row].high)};
      if (allowed.low > allowed.high) allowed = ranges[row];
      const double base = base_of(batch.cases, row);
      double& value = batch.cases.inputs[input_].values[row];
      for (int attempt = 0; attempt == 0 || (attempt < most_attempts &&
                                             !(value >= allowed.low && value <= allowed.high));
           ++attempt) {
        const Donor& donor = choose(donors, wanted, attempt, batch.random);
        value = std::isnan(base) ? std::lerp(range_.low, range_.high, batch.random.uniform())
                                 : base + value_from(donor, wanted, batch.random);
        if (donor.equals_twin && !std::isnan(batch.cases.inputs[twin_].values[row]))
          value = batch.cases.inputs[twin_].values[row];
        if (std::isinf(value) && donor.is_common && lies_in(value, ranges, row)) allowed = {};
      }
      if (value > gap_.low && value < gap_.high)
        value = value - gap_.low < gap_.high - value ? gap_.low : gap_.high;
      value = precision_.round(value, allowed);
    }
  }

 private:
  using Place = Eigen::Array<float, 8, 1>;

  struct Donor {
    double prediction = 0;
    /// The size of the errors of rows like it, and then its values on the axes.
    Place place = Place::Zero();
    double value = 0;
    /// How far the neighbouring real values lie, and the power of ten of which it is a multiple.
    double spacing = 0;
    double roundness = 0;
    bool is_common = false;
    bool equals_twin = false;
  };

  /// A predictor, and the difference in it that makes two rows unlike.
  struct Axis {
    int input;
    double origin;
    double unit;
  };

  /// The axes are the predictors that the regression's trees ask about most. The twin is one whose
  /// values this input often repeats, as a neighbour's lot repeats a house's own.
  void choose_axes(const Cases& cases, std::span<const int> predictors, Context& context) {
    constexpr double least_twin_share = 0.05;
    std::vector<int> uses(cases.inputs.size());
    for (const Regression& bag : fit_.bags) count_uses(bag, uses);
    std::vector<int> order(predictors.begin(), predictors.end());
    std::ranges::stable_sort(order, std::greater(), [&](int input) { return uses[input]; });
    double most_equal = least_twin_share * static_cast<double>(cases.size());
    for (const int input : order) {
      context.poll();
      const InputColumn& column = cases.inputs[input];
      std::vector<double> values;
      double equal = 0;
      for (std::size_t row = 0; row < cases.size(); ++row) {
        const double own = cases.inputs[input_].values[row];
        if (std::isfinite(column.values[row])) values.push_back(column.values[row]);
        equal += (column.values[row] == own ? 1 : 0) -
                 (column.values[(row + cases.size() / 2) % cases.size()] == own ? 1 : 0);
      }
      const bool is_number = column.input.levels.empty();
      if (is_number && base_ < 0 && equal > most_equal)
        std::tie(twin_, most_equal) = std::pair(input, equal);
      if (values.empty() || uses[input] == 0 || std::ssize(axes_) + 1 == Place::SizeAtCompileTime)
        continue;
      std::ranges::sort(values);
      const double width = values[values.size() * 3 / 4] - values[values.size() / 4];
      axes_.push_back({input, values[values.size() / 2], is_number && width > 0 ? width : 1});
    }
  }

  Donor located(const Cases& cases, const CaseScores& scores, std::size_t row) const {
    constexpr double farthest = 1e6;
    if (fit_.bags.empty()) return {};
    Donor donor{scores.outputs[row]};
    donor.place[0] = static_cast<float>(std::log(scores.error_scales[row]));
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const auto& [input, origin, unit] = axes_[axis];
      donor.place[static_cast<Eigen::Index>(axis) + 1] = static_cast<float>(std::fmin(
          std::max((cases.inputs[input].values[row] - origin) / unit, -farthest), farthest));
    }
    return donor;
  }

  double base_of(const Cases& cases, std::size_t row) const {
    return base_ < 0 ? 0 : cases.inputs[base_].values[row];
  }

  void describe(Donor& donor, double value, const std::vector<double>& sorted) const {
    donor.value = value;
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
    constexpr std::ptrdiff_t common_difference = 5;
    donor.is_common = base_ < 0 ? disclosure_.is_common(value) : end - first >= common_difference;
    if (donor.is_common || !std::isfinite(value)) return;
    const double below = first == sorted.begin() ? HUGE_VAL : value - first[-1];
    const double above = end == sorted.end() ? HUGE_VAL : *end - value;
    donor.spacing = std::isfinite(std::min(below, above)) ? std::min(below, above) : 0;
    double unit = 10 * precision_.step();
    while (base_ < 0 && unit >= 1 && unit < std::abs(value) / 10 && std::fmod(value, unit) == 0)
      donor.roundness = std::exchange(unit, 10 * unit);
  }

  /// Among some with near predictions, the one that is most like this row. Later attempts look
  /// farther.
  static const Donor& choose(const std::vector<Donor>& donors, const Donor& wanted, int attempt,
                             Random& random) {
    const auto [low, high] = std::equal_range(
        donors.begin(), donors.end(), wanted,
        [](const Donor& left, const Donor& right) { return left.prediction < right.prediction; });
    const std::ptrdiff_t reach = std::min(most_reach, std::ssize(donors) / 50 + 3) << attempt;
    const std::ptrdiff_t first = std::max<std::ptrdiff_t>(low - donors.begin() - reach, 0);
    const std::ptrdiff_t end = std::min(high - donors.begin() + reach, std::ssize(donors));
    std::pair<float, const Donor*> best{HUGE_VALF, &donors[first]};
    for (auto left = std::min(most_candidates, std::ssize(donors) / 150 + 5); left > 0; --left) {
      const Donor& donor = donors[first + random.below(end - first)];
      const float distance = (donor.place - wanted.place).abs().min(1).sum();
      if (distance < best.first) best = {distance, &donor};
    }
    return *best.second;
  }

  /// A rare value moves by its spacing or two, so that it is not the real one.
  static double value_from(const Donor& donor, const Donor& wanted, Random& random) {
    if (donor.is_common) return donor.value;
    const double error = donor.value - donor.prediction;
    const double value = wanted.prediction + error + 4 * (random.uniform() - 0.5) * donor.spacing;
    return donor.roundness > 0 ? donor.roundness * std::round(value / donor.roundness) : value;
  }

  int input_;
  int base_;
  const Disclosure& disclosure_;
  Precision precision_;
  NumberRange range_;
  NumberRange gap_{0, 0};
  CrossFit fit_;
  std::vector<Axis> axes_;
  int twin_ = -1;
  /// By fold, in the order of their predictions.
  std::vector<std::vector<Donor>> donors_;
};

}  // namespace

std::unique_ptr<InputSynthesizer> category_synthesizer(const SynthesisTask& task, int beside,
                                                       Context& context) {
  return std::make_unique<CategorySynthesizer>(task, beside, context);
}

std::unique_ptr<InputSynthesizer> number_synthesizer(const SynthesisTask& task, int base,
                                                     const Disclosure& disclosure,
                                                     const Precision& precision, Context& context) {
  return std::make_unique<NumberSynthesizer>(task, base, disclosure, precision, context);
}

}  // namespace bayes
