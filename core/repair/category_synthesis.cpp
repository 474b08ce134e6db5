#include <algorithm>
#include <utility>

#include "regression/training/case_scores.hpp"
#include "repair/column_synthesis.hpp"

namespace bayes {
namespace {

class CategorySynthesizer : public InputSynthesizer {
 public:
  CategorySynthesizer(const SynthesisTask& task, int beside, Context& context)
      : input_(task.input),
        beside_(beside),
        fit_(task.fit(task.cases.inputs[input_].values, true, context)) {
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
      for (int attempt = 0; attempt == 0 || (attempt < most_draw_attempts && !ranges.empty() &&
                                             !ranges[row].contains(value));
           ++attempt)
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

}  // namespace

std::unique_ptr<InputSynthesizer> category_synthesizer(const SynthesisTask& task, int beside,
                                                       Context& context) {
  return std::make_unique<CategorySynthesizer>(task, beside, context);
}

}  // namespace bayes
