#include <algorithm>
#include <cmath>
#include <iterator>

#include "score/regret.hpp"
#include "score/table_scorer.hpp"

namespace bayes {
namespace {

/// The maximised log-likelihood less a penalty on the size of the table.
class LikelihoodScorer final : public TableScorer {
 public:
  LikelihoodScorer(const Counter& counter, const ScoreOptions& options, Context& context)
      : TableScorer(counter, options, context), uses_regret_(options.kind == Score::qnml) {
    const double rows = counter.total_weight();
    if (options.kind == Score::aic) per_parameter_ = 1;
    if (options.kind == Score::bic) per_parameter_ = round(std::log(std::max(rows, 1.0)) / 2);
    if (has_whole_counts()) terms_.resize(static_cast<std::size_t>(std::min(rows + 1, 16384.0)));
    for (std::size_t count = 0; count < terms_.size(); ++count) {
      terms_[count] = computed_term(static_cast<double>(count));
    }
    for (VariableId variable = 0; variable < size(); ++variable) {
      entropies_.push_back(-log_likelihood({1, states(variable), counter.marginal(variable)}));
    }
  }

  /// A parent gains at most its own entropy, and at most what is left of the child's. A candidate
  /// whose penalty alone is higher is ruled out without counting its table.
  void score_additions(VariableId child, std::span<const VariableId> parents,
                       std::span<const VariableId> candidates, std::span<double> scores) override {
    if (uses_regret_) return TableScorer::score_additions(child, parents, candidates, scores);
    const double unexplained = upper_bound(child, parents) - score(child, parents);
    const double per_state = penalty(configurations_of(parents), states(child));
    const auto may_gain = [&](VariableId candidate) {
      return per_state * (states(candidate) - 1) + arcs_penalty(1) <
             std::min(unexplained, entropies_[candidate]);
    };
    std::vector<VariableId> hopeful;
    hopeful.reserve(candidates.size());
    std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(hopeful), may_gain);
    if (!hopeful.empty()) TableScorer::score_additions(child, parents, hopeful, scores);
    for (std::size_t index = candidates.size(), scored = hopeful.size(); index-- > 0;) {
      scores[index] = may_gain(candidates[index]) ? scores[--scored] : hopeless_score;
    }
  }

  double upper_bound(VariableId child, std::span<const VariableId> parents) override {
    const double arcs = arcs_penalty(parents.size());
    return uses_regret_ ? -arcs : -penalty(configurations_of(parents), states(child)) - arcs;
  }

 private:
  double score_table(const Contingency& table, double configurations) const override {
    return log_likelihood(table) - penalty(configurations, table.target_states);
  }

  double penalty(double configurations, int states) const {
    if (!uses_regret_) return per_parameter_ * (configurations * (states - 1));
    const double rows = counter().total_weight();
    return round(multinomial_regret(rows, configurations * states)) -
           round(multinomial_regret(rows, configurations));
  }

  double log_likelihood(const Contingency& table) const {
    if (!has_whole_counts())
      return sum_terms(table, [&](double count) { return computed_term(count); });
    return sum_terms(table, [this, terms = std::span(terms_)](double count) {
      const auto whole = static_cast<std::int64_t>(count);
      return whole < std::ssize(terms) ? terms[whole] : computed_term(count);
    });
  }

  template <class Term>
  [[gnu::flatten]] double sum_terms(const Contingency& table, Term term) const {
    double sum = 0;
    for_each_configuration(table, context(), [&sum, term](std::span<const double> counts) {
      double total = 0;
      double terms = 0;
      for (const double count : counts) {
        total += count;
        terms += term(count);
      }
      sum += terms - term(total);
    });
    return sum;
  }

  /// n ln n.
  [[gnu::noinline]] double computed_term(double count) const {
    return count > 0 ? round(count * std::log(count)) : 0;
  }

  bool uses_regret_;
  double per_parameter_ = 0;
  std::vector<double> terms_;
  std::vector<double> entropies_;
};

}  // namespace

std::unique_ptr<FamilyScorer> make_likelihood_scorer(const Counter& counter,
                                                     const ScoreOptions& options,
                                                     Context& context) {
  return std::make_unique<LikelihoodScorer>(counter, options, context);
}

}  // namespace bayes
