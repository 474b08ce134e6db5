#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>

#include "score/regret.hpp"
#include "score/table_scorer.hpp"

namespace bayes {
namespace {

constexpr std::size_t tabled_counts = 16384;

/// n ln n.
double exact_term(double count) {
  return count > 0 ? count * std::log(count) : 0;
}

/// Their logarithms would take a twentieth of a small search.
const std::array<double, tabled_counts>& tabled_terms() {
  static const auto terms = [] {
    std::array<double, tabled_counts> all{};
    for (std::size_t count = 0; count < all.size(); ++count)
      all[count] = exact_term(static_cast<double>(count));
    return all;
  }();
  return terms;
}

/// The maximised log-likelihood less a penalty on the size of the table.
class LikelihoodScorer final : public TableScorer {
 public:
  LikelihoodScorer(const Counter& counter, const ScoreOptions& options, Context& context)
      : TableScorer(counter, options, context), uses_regret_(options.kind == Score::qnml) {
    const double rows = counter.total_weight();
    if (options.kind == Score::aic) per_parameter_ = 1;
    if (options.kind == Score::bic) per_parameter_ = round(std::log(std::max(rows, 1.0)) / 2);
    if (has_whole_counts()) {
      const auto counts = static_cast<std::size_t>(std::min<double>(rows + 1, tabled_counts));
      terms_.resize(counts);
      std::transform(tabled_terms().begin(), tabled_terms().begin() + counts, terms_.begin(),
                     [this](double term) { return round(term); });
    }
    for (VariableId variable = 0; variable < size(); ++variable) {
      entropies_.push_back(-log_likelihood({1, states(variable), counter.marginal(variable)}));
    }
  }

  /// A parent gains at most its own entropy, and at most what is left of the child's. A candidate
  /// whose penalty alone is higher is ruled out without counting its table.
  ///
  /// Once a table has more cells than there are rows, the regret hardly grows any more, and any
  /// parents score about as well as a blind guess. A search would wander among countless such
  /// tables, so a second parent must leave each configuration a row for each state, or ten rows.
  void score_additions(VariableId child, std::span<const VariableId> parents,
                       std::span<const VariableId> candidates, std::span<double> scores) override {
    const double configurations = configurations_of(parents);
    const double rows_per_state = configurations * std::min(states(child), 10);
    const double unexplained =
        uses_regret_ ? 0 : upper_bound(child, parents) - score(child, parents);
    const double per_state = uses_regret_ ? 0 : penalty(configurations, states(child));
    const auto may_gain = [&](VariableId candidate) {
      if (uses_regret_)
        return parents.empty() || rows_per_state * states(candidate) <= counter().total_weight();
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

  Counter::AbreastVisitor abreast_scorer(double configurations,
                                         std::span<double> scores) const override {
    return [this, configurations, scores](const TablesAbreast& tables) {
      const std::vector<double> sums =
          with_terms([&](auto term) { return sum_terms_by_column(tables, term); });
      // Most candidates have as many states as the one before, and a regret is dear.
      std::pair<std::size_t, double> last_penalty{0, 0};
      for (const auto& [position, first, end, last_state] : tables.candidates) {
        if (const std::size_t states = end - first + 1; states != last_penalty.first) {
          last_penalty = {states, penalty(capped_product(configurations, static_cast<int>(states)),
                                          tables.target_states)};
        }
        scores[position] =
            std::accumulate(&sums[first], &sums[end], sums[last_state]) - last_penalty.second;
      }
    };
  }

  /// Calls `use` with the function n ln n.
  template <class Use>
  auto with_terms(Use use) const -> decltype(use(std::negate<double>())) {
    if (!has_whole_counts()) return use([this](double count) { return computed_term(count); });
    return use([this, terms = std::span(terms_)](double count) {
      const auto whole = static_cast<std::int64_t>(count);
      return whole < std::ssize(terms) ? terms[whole] : computed_term(count);
    });
  }

  double log_likelihood(const Contingency& table) const {
    return with_terms([&](auto term) { return sum_terms(table, term); });
  }

  /// Each column's part of its table's log-likelihood.
  template <class Term>
  [[gnu::flatten]] static std::vector<double> sum_terms_by_column(const TablesAbreast& tables,
                                                                  Term term) {
    std::vector<double> sums(tables.width);
    std::vector<const double*> lines;
    for (std::size_t cell = 0; cell < tables.totals.size(); lines.clear()) {
      for (State target = 0; target < tables.target_states; ++target, ++cell) {
        if (tables.totals[cell] > 0) lines.push_back(tables.line(cell).data());
      }
      // A configuration that has one state of the target leaves nothing to explain.
      for (std::size_t column = 0; lines.size() > 1 && column < tables.width; ++column) {
        double total = lines[0][column] + lines[1][column];
        double terms = term(lines[0][column]) + term(lines[1][column]);
        for (const double* line : std::span(lines).subspan(2)) {
          total += line[column];
          terms += term(line[column]);
        }
        sums[column] += terms - term(total);
      }
    }
    return sums;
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

  [[gnu::noinline]] double computed_term(double count) const { return round(exact_term(count)); }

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
