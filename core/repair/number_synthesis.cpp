#include <algorithm>
#include <numeric>
#include <utility>

#include "regression/training/case_scores.hpp"
#include "repair/column_synthesis.hpp"
#include "repair/donors.hpp"

namespace bayes {
namespace {

void count_uses(const Regression& regression, std::vector<int>& uses) {
  for (const RegressionPart& part : regression.parts) {
    for (const Forest& forest : part.forests) {
      for (const int feature : forest.features) ++uses[regression.features[feature].input];
    }
  }
}

/// The space between two groups of values that lie far apart, as 0 and the years do. It is a few
/// values wider, since the ends of the groups are extremes too. Empty where there is none.
NumberRange wide_gap(const std::vector<double>& sorted, const Disclosure& disclosure) {
  constexpr std::size_t margin = 5;
  constexpr double least_share = 0.3;
  // Among fewer values, chance makes gaps that wide.
  constexpr std::size_t fewest_values = 40;
  for (std::size_t place = margin; sorted.size() >= fewest_values && place + margin < sorted.size();
       ++place) {
    if (sorted[place] - sorted[place - 1] <=
        least_share * (sorted[sorted.size() - margin] - sorted[margin - 1]))
      continue;
    // Draws pile up at its ends, so those must not be one entity's value.
    NumberRange gap{sorted[place - margin], sorted[place + margin - 1]};
    const auto below = std::ranges::lower_bound(sorted, gap.low);
    const auto above = std::ranges::upper_bound(sorted, gap.high);
    if (!disclosure.is_common(gap.low) && below != sorted.begin())
      gap.low = std::midpoint(below[-1], gap.low);
    if (!disclosure.is_common(gap.high) && above != sorted.end())
      gap.high = std::midpoint(gap.high, *above);
    return gap;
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
    fit_ = task.fit(targets, false, context);
    std::vector<double> sorted;
    std::ranges::copy_if(targets, std::back_inserter(sorted),
                         [](double target) { return std::isfinite(target); });
    std::ranges::sort(sorted);
    if (base < 0) gap_ = wide_gap(sorted, disclosure);
    choose_axes(cases, task.predictors, context);
    if (!fit_.bags.empty()) usual_scale_ = fit_.bags.front().scaling.unit;
    const std::vector<RowPlace> places = locate(cases, held_out_scores(fit_, cases, context));
    std::vector<Donor> donors;
    for (int fold = 0; fold < cases.folds(); ++fold) {
      for (std::size_t row = cases.fold_starts[fold]; row < cases.fold_starts[fold + 1]; ++row) {
        if (std::isnan(targets[row])) continue;
        donors.push_back({places[row]});
        describe(donors.back(), targets[row], sorted);
        if (twin_ >= 0) donors.back().equals_twin = cases.inputs[twin_].values[row] == targets[row];
      }
      if (!fit_.bags.empty()) donors_[fold] = Donors(std::exchange(donors, {}));
    }
    if (fit_.bags.empty()) donors_[0] = Donors(std::move(donors));
  }

  void draw(SyntheticBatch& batch, std::span<const NumberRange> ranges,
            Context& context) const override {
    const bool has_fit = !fit_.bags.empty();
    const CaseScores scores =
        has_fit ? score_cases(fit_.bags[batch.fold], batch.cases, true, context) : CaseScores{};
    const Donors& donors = donors_[has_fit ? batch.fold : 0];
    if (donors.empty()) return;
    const std::vector<RowPlace> places = locate(batch.cases, scores);
    const std::vector<const Donor*> first_donors = donors.choose(places, 0, batch.random);
    for (std::size_t row = 0; row < places.size(); ++row) {
      constexpr std::size_t rows_ahead = 8;
      __builtin_prefetch(first_donors[std::min(row + rows_ahead, places.size() - 1)]);
      const RowPlace& wanted = places[row];
      NumberRange allowed = range_;
      if (!ranges.empty())
        allowed = {std::max(allowed.low, ranges[row].low), std::min(allowed.high, ranges[row].high),
                   ranges[row].exception};
      if (allowed.low > allowed.high) allowed = ranges[row];
      const double base = base_of(batch.cases, row);
      double& value = batch.cases.inputs[input_].values[row];
      for (int attempt = 0; attempt == 0 || (attempt < most_draw_attempts &&
                                             (std::isnan(value) || !allowed.contains(value)));
           ++attempt) {
        const Donor& donor = attempt == 0
                                 ? *first_donors[row]
                                 : *donors.choose({&wanted, 1}, attempt, batch.random).front();
        value = std::isnan(base) ? std::lerp(range_.low, range_.high, batch.random.uniform())
                                 : base + value_from(donor, wanted, batch.random);
        if (donor.equals_twin && !std::isnan(batch.cases.inputs[twin_].values[row]))
          value = batch.cases.inputs[twin_].values[row];
        if (std::isinf(value) && donor.is_common && (ranges.empty() || ranges[row].contains(value)))
          allowed = {};
      }
      if (value > gap_.low && value < gap_.high)
        value = value - gap_.low < gap_.high - value ? gap_.low : gap_.high;
      value = precision_.round(value, allowed);
    }
  }

 private:
  /// A predictor, and one over the difference in it that makes two rows unlike.
  struct Axis {
    int input;
    double origin;
    double per_unit;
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
      if (values.empty() || uses[input] == 0 || axes_.size() + 1 == RowPlace::axes) continue;
      std::ranges::sort(values);
      const double width = values[values.size() * 3 / 4] - values[values.size() / 4];
      axes_.push_back({input, values[values.size() / 2], is_number && width > 0 ? 1 / width : 1});
    }
  }

  /// The first axis is the size of the errors of rows like it.
  std::vector<RowPlace> locate(const Cases& cases, const CaseScores& scores) const {
    std::vector<RowPlace> places(cases.size());
    for (std::size_t row = 0; row < scores.outputs.size(); ++row) {
      places[row].prediction = scores.outputs[row];
      places[row].set(0, std::log(static_cast<float>(scores.error_scales[row] / usual_scale_)));
    }
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const auto [input, origin, per_unit] = axes_[axis];
      const std::vector<double>& values = cases.inputs[input].values;
      for (std::size_t row = 0; row < places.size(); ++row)
        places[row].set(axis + 1, (values[row] - origin) * per_unit);
    }
    return places;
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

  /// A rare value moves by its spacing or two, so that it is not the real one.
  static double value_from(const Donor& donor, const RowPlace& wanted, Random& random) {
    if (donor.is_common) return donor.value;
    const double error = donor.value - donor.place.prediction;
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
  double usual_scale_ = 1;
  /// By fold.
  std::vector<Donors> donors_;
};

}  // namespace

std::unique_ptr<InputSynthesizer> number_synthesizer(const SynthesisTask& task, int base,
                                                     const Disclosure& disclosure,
                                                     const Precision& precision, Context& context) {
  return std::make_unique<NumberSynthesizer>(task, base, disclosure, precision, context);
}

}  // namespace bayes
