#include <algorithm>
#include <cmath>
#include <mutex>

#include <fmt/core.h>

#include "base/error.hpp"
#include "score/parent_set.hpp"
#include "score/regret.hpp"
#include "score/table_scorer.hpp"

namespace bayes {
namespace {

/// ln(Γ(prior + count) / Γ(prior)), for one prior and many counts.
class LogRisingFactorial {
 public:
  explicit LogRisingFactorial(double prior) : prior_(prior), base_(log_gamma(prior)) {}
  double operator()(double count) const {
    return count > 0 ? log_gamma(prior_ + count) - base_ : 0;
  }

 private:
  double prior_;
  double base_;
};

/// The marginal likelihood under a Dirichlet prior that is the same in every cell.
class UniformDirichletScorer final : public TableScorer {
 public:
  UniformDirichletScorer(const Counter& counter, const ScoreOptions& options, Context& context)
      : TableScorer(counter, options, context),
        kind_(options.kind),
        sample_size_(options.sample_size) {}

  bool is_score_equivalent() const override { return kind_ == Score::bdeu; }

  /// Predicted one after another, the first observation in each occupied cell has a probability of
  /// at most 1 / states (de Campos and Ji), and more parents only split the cells.
  double upper_bound(VariableId child, std::span<const VariableId> parents) override {
    double cells = 0;
    if (kind_ != Score::k2 && !parents.empty() && has_whole_counts()) {
      counter().count_each(parents.first(parents.size() - 1), child, parents.last(1),
                           [&](std::size_t /*index*/, const Contingency& table) {
                             for (const double count : table.counts) cells += count > 0 ? 1 : 0;
                           });
    }
    return tolerance() * cells - cells * std::log(states(child)) - arcs_penalty(parents.size());
  }

 private:
  double score_table(const Contingency& table, double configurations) const override {
    if (kind_ == Score::bds) configurations = std::max(occurring_configurations(table), 1.0);
    const double states = table.target_states;
    const bool is_k2 = kind_ == Score::k2;
    const LogRisingFactorial of_cell(is_k2 ? 1 : sample_size_ / (configurations * states));
    const LogRisingFactorial of_total(is_k2 ? states : sample_size_ / configurations);
    double sum = 0;
    for_each_configuration(table, context(), [&](std::span<const double> counts) {
      double total = 0;
      for (const double count : counts) {
        total += count;
        sum += round(of_cell(count));
      }
      sum -= round(of_total(total));
    });
    return sum;
  }

  double occurring_configurations(const Contingency& table) const {
    double occurring = 0;
    for_each_configuration(table, context(), [&](std::span<const double> counts) {
      if (std::any_of(counts.begin(), counts.end(), [](double n) { return n > 0; })) ++occurring;
    });
    return occurring;
  }

  Score kind_;
  double sample_size_;
};

/// BDe: the marginal likelihood under the Dirichlet prior that a prior network implies.
class InformedDirichletScorer final : public DiscreteScorer {
 public:
  InformedDirichletScorer(const Counter& counter, const ScoreOptions& options, Context& context)
      : DiscreteScorer(counter, options, context),
        prior_(options.prior),
        sample_size_(options.sample_size) {
    if (!prior_) {
      throw Error(ErrorKind::invalid_argument, "the score \"bde\" needs a prior model",
                  "Name one in the option \"prior_model\", or use \"bdeu\" for a uniform prior.");
    }
  }

  void score_additions(VariableId child, std::span<const VariableId> parents,
                       std::span<const VariableId> candidates, std::span<double> scores) override {
    const double cells = configurations_of(parents) * states(child);
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      const bool fits = cells * states(candidates[index]) <= most_cells;
      scores[index] = fits ? score(child, with_parent(parents, candidates[index])) : hopeless_score;
    }
  }

 private:
  static constexpr double most_cells = 1 << 20;
  /// A share of the prior that is spread evenly, so that no row is impossible.
  static constexpr double even_share = 1e-12;

  double compute(VariableId child, std::span<const VariableId> parents) override {
    if (configurations_of(parents) * states(child) > most_cells) {
      throw Error(ErrorKind::limit_exceeded,
                  fmt::format("the score \"bde\" takes families of at most {} cells", most_cells),
                  "Lower max_parents, or use \"bdeu\".");
    }
    std::vector<VariableId> family(parents.begin(), parents.end());
    family.push_back(child);
    const std::vector<double> counts = count_table(counter().data(), family, context());
    std::unique_lock lock(prior_mutex_);
    const std::vector<double> prior = prior_(family);
    lock.unlock();

    const double floor = even_share / static_cast<double>(counts.size());
    double sum = -arcs_penalty(parents.size());
    for (std::size_t cell = 0; cell < counts.size();) {
      context().poll();
      double total = 0;
      double total_prior = 0;
      for (State state = 0; state < states(child); ++state, ++cell) {
        const double pseudo_count = sample_size_ * (prior[cell] + floor);
        if (counts[cell] > 0) sum += round(LogRisingFactorial(pseudo_count)(counts[cell]));
        total += counts[cell];
        total_prior += pseudo_count;
      }
      if (total > 0) sum -= round(LogRisingFactorial(total_prior)(total));
    }
    return sum;
  }

  JointPrior prior_;
  double sample_size_;
  std::mutex prior_mutex_;
};

}  // namespace

std::unique_ptr<FamilyScorer> make_dirichlet_scorer(const Counter& counter,
                                                    const ScoreOptions& options, Context& context) {
  if (options.kind == Score::bde) {
    return std::make_unique<InformedDirichletScorer>(counter, options, context);
  }
  return std::make_unique<UniformDirichletScorer>(counter, options, context);
}

}  // namespace bayes
