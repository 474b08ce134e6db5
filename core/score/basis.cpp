#include "score/basis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/least_squares.hpp"
#include "score/chi_squared.hpp"
#include "score/gaussian.hpp"

namespace bayes {
namespace {

using Features = std::vector<VariableId>;

void append(Features& features, std::span<const VariableId> more) {
  features.insert(features.end(), more.begin(), more.end());
}

/// The log-determinant of what `inputs` leave of `outputs`.
double log_residual(const Covariance& correlation, Features inputs,
                    std::span<const VariableId> outputs, Context& context) {
  const std::size_t first = inputs.size();
  append(inputs, outputs);
  const LeastSquares factor(correlation.cells, inputs, context);
  double sum = 0;
  for (std::size_t position = first; position < inputs.size(); ++position)
    sum += std::log(std::max(factor.pivot(position), Covariance::trace_of_noise));
  return sum;
}

class BasisScorer final : public FamilyScorer {
 public:
  BasisScorer(const BasisFeatures& features, Covariance covariance, const ScoreOptions& options,
              Context& context)
      : FamilyScorer(features.size(), 1e-9 * std::max(covariance.weight, 1.0), context),
        features_(features),
        correlation_(std::move(covariance)),
        price_(price_of_parameter(options.kind, correlation_.weight)),
        arc_penalty_(options.arc_penalty) {
    correlation_.standardise();
    for (const Features& plain : features.plain)
      alone_.push_back(log_residual(correlation_, {}, plain, context));
  }

  int states(VariableId variable) const override {
    return static_cast<int>(features_.plain[variable].size()) + 1;
  }
  bool is_score_equivalent() const override { return features_.all == features_.plain; }

 private:
  double compute(VariableId child, std::span<const VariableId> parents) override {
    std::vector<bool> bends(parents.size(), true);
    const auto fit = [&] {
      Features inputs;
      for (std::size_t position = 0; position < parents.size(); ++position)
        append(inputs, (bends[position] ? features_.all : features_.plain)[parents[position]]);
      const auto count = static_cast<double>(inputs.size());
      const Features& outputs = features_.plain[child];
      return linear_score(
                 log_residual(correlation_, std::move(inputs), outputs, context()) - alone_[child],
                 correlation_.weight, count) -
             price_ * count * static_cast<double>(outputs.size());
    };
    double best = fit();
    for (std::size_t position = 0; position < parents.size(); ++position) {
      if (features_.all[parents[position]] == features_.plain[parents[position]]) continue;
      bends[position] = false;
      const double straight = fit();
      bends[position] = straight < best;
      best = std::max(best, straight);
    }
    return best - arc_penalty_ * static_cast<double>(parents.size());
  }

  const BasisFeatures& features_;
  Covariance correlation_;
  double price_;
  double arc_penalty_;
  /// By variable, the log-determinant without parents.
  std::vector<double> alone_;
};

class BasisTester final : public IndependenceTester {
 public:
  BasisTester(const Dataset& data, Context& context)
      : IndependenceTester(data.size()), features_(data, false, context), context_(context) {
    if (data.has_nulls()) return;
    correlation_.emplace(covariance_of(features_.rows, context)).standardise();
    features_.rows = {};
  }

  void test_each(VariableId variable, std::span<const VariableId> others,
                 std::span<const VariableId> given, std::span<TestResult> results) const override {
    Features known;
    for (const VariableId id : given) append(known, features_.all[id]);
    std::optional<Conditioned> shared;
    if (correlation_) shared.emplace(*correlation_, known, features_.all[variable], context_);
    for (std::size_t index = 0; index < others.size(); ++index) {
      const Features& other = features_.all[others[index]];
      const Covariance rest =
          shared ? shared->with(other) : on_complete_rows(known, features_.all[variable], other);
      results[index] = test_on(rest, known.size(), {variable, others[index]});
    }
  }

 private:
  /// What some given features leave of one end. The given ones are factored once for all other
  /// ends.
  class Conditioned {
   public:
    Conditioned(const Covariance& correlation, std::span<const VariableId> given, Features end,
                Context& context)
        : context_(context),
          weight_(correlation.weight),
          regression_(correlation.cells, given, context),
          features_(std::move(end)),
          own_(features_.size()) {
      for (const VariableId feature : features_)
        projections_.push_back(regression_.project(feature));
    }

    /// The covariance of the residuals of both ends' features.
    Covariance with(std::span<const VariableId> other) {
      features_.resize(own_);
      projections_.resize(own_);
      append(features_, other);
      for (const VariableId feature : other) projections_.push_back(regression_.project(feature));
      const std::size_t size = features_.size();
      Covariance rest(static_cast<int>(size), context_);
      rest.weight = weight_;
      for (std::size_t row = 0; row < size; ++row) {
        if (regression_.residual(features_[row], projections_[row]) == 0) continue;
        for (std::size_t column = 0; column <= row; ++column) {
          rest.cells[row * size + column] = rest.cells[column * size + row] = regression_.residual(
              features_[row], projections_[row], features_[column], projections_[column]);
        }
      }
      return rest;
    }

   private:
    Context& context_;
    double weight_;
    LeastSquares regression_;
    Features features_;
    std::size_t own_;
    std::vector<LeastSquares::Projection> projections_;
  };

  Covariance on_complete_rows(Features given, Features first, Features second) const {
    Features listed;
    for (Features* features : {&given, &first, &second}) {
      for (VariableId& feature : *features)
        listed.push_back(std::exchange(feature, static_cast<VariableId>(listed.size())));
    }
    Covariance own = covariance_of(features_.rows, listed, context_);
    own.standardise();
    return Conditioned(own, given, std::move(first), context_).with(second);
  }

  /// `rest` is what `given` features leave of the two ends'.
  TestResult test_on(const Covariance& rest, std::size_t given,
                     std::array<VariableId, 2> ends) const {
    Features all[2];
    VariableId next = 0;
    bool has_bends = false;
    for (const int side : {0, 1}) {
      while (all[side].size() < features_.all[ends[side]].size()) all[side].push_back(next++);
      has_bends |= all[side].size() > features_.plain[ends[side]].size();
    }
    TestResult strongest{.p_value = 2};
    bool is_void = false;
    for (const int side : {0, 1}) {
      const std::span outputs = std::span(all[side]).first(features_.plain[ends[side]].size());
      const Features& inputs = all[1 - side];
      if (rest.weight <= static_cast<double>(given + inputs.size() + outputs.size())) return {};
      const double before = log_residual(rest, {}, outputs, context_);
      is_void |= given > 0 && before < static_cast<double>(outputs.size()) * std::log(1e-6);
      const auto added = static_cast<double>(inputs.size());
      // Bartlett's correction.
      const double rows = rest.weight - 1 - static_cast<double>(given) -
                          (added + static_cast<double>(outputs.size()) + 1) / 2;
      const double drop = std::max(before - log_residual(rest, inputs, outputs, context_), 0.0);
      TestResult result{rows * drop, added * static_cast<double>(outputs.size()), 1, drop / 2};
      result.comparisons = has_bends ? 2 : 1;
      result.p_value = std::min(
          result.comparisons * chi_squared_tail(result.statistic, result.degrees_of_freedom), 1.0);
      if (std::pair(result.p_value, -result.information) <
          std::pair(strongest.p_value, -strongest.information))
        strongest = result;
    }
    strongest.is_void = is_void;
    return strongest;
  }

  BasisFeatures features_;
  Context& context_;
  /// None where the rows have NULLs.
  std::optional<Covariance> correlation_;
};

}  // namespace

std::unique_ptr<FamilyScorer> make_basis_scorer(const BasisFeatures& features,
                                                Covariance covariance, const ScoreOptions& options,
                                                Context& context) {
  return std::make_unique<BasisScorer>(features, std::move(covariance), options, context);
}

std::unique_ptr<IndependenceTester> make_basis_tester(const Dataset& data, Context& context) {
  return std::make_unique<BasisTester>(data, context);
}

}  // namespace bayes
