#include "score/clustered.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "score/chi_squared.hpp"

namespace bayes {

namespace {

class ClusteredScorer final : public FamilyScorer {
 public:
  ClusteredScorer(std::unique_ptr<FamilyScorer> scorer, DesignEffects design, double price,
                  double arc_price, bool is_linear, Context& context)
      : FamilyScorer(scorer->size(), 4 * scorer->tolerance(), context),
        scorer_(std::move(scorer)),
        design_(std::move(design)),
        price_(price),
        arc_price_(arc_price),
        is_linear_(is_linear) {}

  void score_additions(VariableId child, std::span<const VariableId> parents,
                       std::span<const VariableId> candidates, std::span<double> scores) override {
    scorer_->score_additions(child, parents, candidates, scores);
    std::vector<VariableId> larger(parents.begin(), parents.end());
    larger.push_back(child);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      larger.back() = candidates[index];
      scores[index] -= surcharge(child, larger);
    }
  }

  double upper_bound(VariableId child, std::span<const VariableId> parents) override {
    return scorer_->upper_bound(child, parents) - surcharge(child, parents);
  }

  int states(VariableId variable) const override { return scorer_->states(variable); }
  bool is_score_equivalent() const override { return scorer_->is_score_equivalent(); }

 private:
  double compute(VariableId child, std::span<const VariableId> parents) override {
    return scorer_->score(child, parents) - surcharge(child, parents);
  }

  double repeated_parameters(VariableId id) const {
    return std::max(states(id) - 1, is_linear_ ? 1 : 0) * design_.correlation(id);
  }

  /// The extra penalty for a family's repeated parameters, less that of the child alone, which
  /// every graph pays.
  double surcharge(VariableId child, std::span<const VariableId> parents) const {
    long double terms = 1;
    long double arcs = 0;
    for (const VariableId parent : parents) {
      terms += (is_linear_ ? 1 : terms) * repeated_parameters(parent);
      terms = std::min(terms, 1e150L);
      arcs += design_.correlation(child) * design_.correlation(parent);
    }
    // Rounded, so that the order of the parents leaves no trace.
    const auto exact =
        static_cast<double>(price_ * repeated_parameters(child) * (terms - 1) + arc_price_ * arcs);
    return std::round(exact / scorer_->tolerance()) * scorer_->tolerance();
  }

  std::unique_ptr<FamilyScorer> scorer_;
  DesignEffects design_;
  double price_;
  double arc_price_;
  bool is_linear_;
};

class ClusteredTester final : public IndependenceTester {
 public:
  ClusteredTester(std::unique_ptr<IndependenceTester> tester, DesignEffects design, TestKind kind)
      : IndependenceTester(tester->size()),
        tester_(std::move(tester)),
        design_(std::move(design)),
        kind_(kind) {}

  void test_each(VariableId variable, std::span<const VariableId> others,
                 std::span<const VariableId> given, std::span<TestResult> results) const override {
    tester_->test_each(variable, others, given, results);
    for (std::size_t index = 0; index < others.size(); ++index) {
      TestResult& result = results[index];
      const double effect =
          design_.mean.design_effect(design_.correlation(variable, others.subspan(index, 1)));
      if (kind_ == TestKind::fisher_z) {
        result.statistic /= std::sqrt(effect);
        result.p_value = std::erfc(std::abs(result.statistic) / std::numbers::sqrt2);
      } else {
        result.statistic /= effect;
        result.p_value = std::min(
            result.comparisons * chi_squared_tail(result.statistic, result.degrees_of_freedom),
            1.0);
      }
    }
  }

 private:
  std::unique_ptr<IndependenceTester> tester_;
  DesignEffects design_;
  TestKind kind_;
};

}  // namespace

std::unique_ptr<FamilyScorer> score_by_entities(std::unique_ptr<FamilyScorer> scorer,
                                                const DesignEffects& design, double weight,
                                                const ScoreOptions& score, bool is_linear,
                                                Context& context) {
  const Score kind = score.kind;
  if (design.mean.kin == 0 || kind == Score::loglik) return scorer;
  // All the scores but AIC tend to BIC, whose price is half the logarithm of the observations.
  const auto price = [&](double effect) {
    return effect * (kind == Score::aic ? 1 : std::max(std::log(weight / effect), 2.0) / 2);
  };
  const double surcharge = std::max(price(1 + design.mean.kin) - price(1), 0.0);
  return std::make_unique<ClusteredScorer>(std::move(scorer), design, surcharge,
                                           score.arc_penalty * design.mean.kin, is_linear, context);
}

std::unique_ptr<IndependenceTester> test_by_entities(std::unique_ptr<IndependenceTester> tester,
                                                     const DesignEffects& design, TestKind kind) {
  if (design.are_all_one()) return tester;
  return std::make_unique<ClusteredTester>(std::move(tester), design, kind);
}

}  // namespace bayes
