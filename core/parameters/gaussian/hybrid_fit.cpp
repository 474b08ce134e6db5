#include "parameters/gaussian/hybrid_fit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/error.hpp"
#include "data/counting/counting.hpp"
#include "graph/d_separation.hpp"
#include "parameters/gaussian/cluster_seeds.hpp"
#include "parameters/gaussian/expectation.hpp"
#include "parameters/gaussian/family_estimate.hpp"
#include "parameters/gaussian/regression_estimate.hpp"
#include "parameters/intervals/missing_information.hpp"

namespace bayes {
namespace {

using GaussianStart = FamilyProblem::GaussianStart;

constexpr int default_hybrid_iterations = 1000;
/// Random starts race on this many rows, for this many iterations.
constexpr std::size_t racing_rows = 2000;
constexpr int racing_iterations = 25;
/// Rows that lack part of a family still say about this much of it.
constexpr double least_known_share = 0.05;

/// Complete rows give EM its start if there are this many for each term.
constexpr double rows_per_starting_term = 5;

struct HybridPoint {
  Network network;
  double log_likelihood = -HUGE_VAL;
  int iterations = 0;
  bool converged = false;
};

class HybridFit {
 public:
  HybridFit(const FitProblem& problem, RowCounts counts, Context& context)
      : problem_(problem),
        context_(context),
        numbers_(std::move(counts.numbers)),
        discrete_(fit_parameters(problem, std::move(counts), context)),
        incomplete_(numbers_->incomplete().distinct()),
        empty_(numbers_->moments()) {
    for (Moments& moments : empty_) std::ranges::fill(moments.cells, 0);
    const Network& network = discrete_.network;
    const std::vector<bool> is_above = ancestors(network.dag(), network.continuous());
    for (VariableId id = 0; id < incomplete_.size(); ++id) {
      if (network.is_continuous(id) || !is_above[id] || !incomplete_.columns[id].has_nulls())
        continue;
      is_coupled_ = true;
      if (network.variable(id).is_never_observed() && !problem.families[id].start &&
          problem.families[id].past.counts.empty())
        hidden_.push_back(id);
    }
  }

  FittedNetwork fit() && {
    Settings& report = discrete_.report;
    std::vector<Node> nodes;
    if (incomplete_.rows == 0) {
      nodes = with_estimates(discrete_.network.nodes(), empty_);
      const Network network(nodes);
      if (report.contains("log_likelihood"))
        std::get<double>(report["log_likelihood"]) += of_complete_numbers(network);
    } else {
      HybridPoint point =
          iterate(best_start(), incomplete_,
                  problem_.options.max_iterations.value_or(default_hybrid_iterations));
      report["iterations"] = static_cast<double>(point.iterations);
      report["converged"] = point.converged;
      report["log_likelihood"] = point.log_likelihood;
      if (!point.converged && !problem_.options.max_iterations) {
        context_.warning(fmt::format("em did not converge in {} iterations", point.iterations),
                         "Raise the option max_iterations.");
      }
      nodes = std::move(point.network).release();
      keep_first_concentrations(nodes);
    }
    if (problem_.options.intervals) {
      announce(nodes);
      discount_hidden(nodes);
    }
    return {Network(std::move(nodes)), std::move(report), std::move(discrete_.memory),
            discrete_.rows};
  }

 private:
  const std::vector<VariableId>& continuous() const { return discrete_.network.continuous(); }

  Moments marginal_of(VariableId id) const {
    Moments marginal = numbers_->incomplete_marginal(id);
    const Moments pooled = numbers_->moments()[id].pooled();
    marginal.add(0, pooled.weight(), pooled.means().last(1), pooled.products().last(1));
    return marginal;
  }

  GaussianStatistics statistics_for(VariableId id, const Moments& expected) const {
    GaussianStatistics statistics{numbers_->moments()[id]};
    Moments& moments = statistics.moments;
    moments.add(expected);
    const double weight = moments.pooled().weight();
    const DesignEffects& design = numbers_->design();
    const double known = std::clamp(numbers_->known_weight(id), least_known_share * weight, weight);
    statistics.observations = std::max(
        known / design.mean.design_effect(design.correlation(id, problem_.dag.parents(id))),
        std::min(weight / design.mean.own, moments.size + 1.0));
    return with_prior_rows(std::move(statistics), problem_.families[id], problem_.options);
  }

  GaussianPrior prior_of(VariableId id) const {
    GaussianPrior prior = gaussian_prior(problem_.families[id], problem_.options,
                                         incomplete_.rows > 0, marginal_of(id));
    if (incomplete_.rows > 0)
      prior.known_share =
          std::clamp(numbers_->known_weight(id) / discrete_.rows, least_known_share, 1.0);
    return prior;
  }

  GaussianEstimate estimate(VariableId id, const GaussianStatistics& statistics) const {
    return estimate_gaussian(statistics, prior_of(id), context_);
  }

  /// The M step of the continuous nodes.
  std::vector<Node> with_estimates(std::vector<Node> nodes,
                                   const std::vector<Moments>& expected) const {
    for (const VariableId id : continuous())
      estimate_node(nodes[id], problem_.families[id], statistics_for(id, expected[id]),
                    prior_of(id), context_);
    return nodes;
  }

  double of_complete_numbers(const Network& network) const {
    double sum = 0;
    for (const VariableId id : continuous())
      sum += network.gaussian(id).log_likelihood(numbers_->moments()[id]);
    return sum;
  }

  double of_complete_states(const Network& network) const {
    const Dataset& rows = numbers_->complete_states().distinct();
    std::vector<State> states(network.size());
    double sum = 0;
    for (std::size_t row = 0; row < rows.rows; ++row) {
      context_.poll();
      rows.read_row(row, states);
      for (VariableId id = 0; id < network.size(); ++id) {
        if (!network.is_continuous(id))
          sum += rows.weight(row) * std::log(network.probability_at(id, states));
      }
    }
    return sum;
  }

  /// The M step of the discrete nodes.
  std::vector<Node> refit_states(Dataset completions) const {
    const Dataset& complete = numbers_->complete_states().distinct();
    if (complete.rows > 0) completions = concatenate(complete, completions, context_);
    completions.design = numbers_->design();
    return fit_parameters(problem_, count_rows(problem_, completions, context_), context_)
        .network.release();
  }

  HybridPoint iterate(Network start, const Dataset& rows, int most_iterations) const {
    HybridPoint point{std::move(start)};
    const double least_gain = problem_.options.tolerance * discrete_.rows * point.network.size();
    const double of_fixed_states = is_coupled_ ? 0 : of_complete_states(point.network);
    while (!point.converged && point.iterations < most_iterations) {
      context_.progress("em", 1.0 * point.iterations++ / most_iterations);
      Expectation expected(point.network, rows, empty_, is_coupled_, context_);
      const double log_likelihood =
          expected.log_likelihood + of_complete_numbers(point.network) +
          (is_coupled_ ? of_complete_states(point.network) : of_fixed_states);
      point.converged = std::abs(log_likelihood -
                                 std::exchange(point.log_likelihood, log_likelihood)) <= least_gain;
      std::vector<Node> nodes = is_coupled_ ? refit_states(std::move(expected.completions))
                                            : std::move(point.network).release();
      point.network = Network(with_estimates(std::move(nodes), expected.moments));
    }
    return point;
  }

  /// A continuous variable without a guess starts from the complete rows, or else with its marginal
  /// distribution.
  std::vector<Node> plain_start() const {
    std::vector<Node> nodes = discrete_.network.nodes();
    for (const VariableId id : continuous()) {
      const FamilyProblem& family = problem_.families[id];
      auto& gaussian = std::get<LinearGaussian>(nodes[id].distribution);
      Moments marginal = marginal_of(id);
      const bool has_complete_rows =
          family.gaussian_start == GaussianStart::placeholder &&
          numbers_->moments()[id].pooled().weight() >= rows_per_starting_term * empty_[id].size;
      if (has_complete_rows || (family.past.gaussian && family.past.gaussian->observations > 0)) {
        gaussian = estimate(id, statistics_for(id, empty_[id])).distribution;
      } else if ((family.gaussian_start == GaussianStart::placeholder || family.past.gaussian) &&
                 marginal.weight() > 0) {
        gaussian =
            LinearGaussian::flat(gaussian.intercepts.size(), gaussian.inputs(), marginal.means()[0],
                                 marginal.products()[0] / marginal.weight());
      }
      // A formula would rule out the rows that break it, and they would never be learned from.
      for (double& variance : gaussian.variances) {
        if (family.gaussian_start != GaussianStart::result && marginal.weight() > 0)
          variance = std::max(variance,
                              least_cluster_variance * marginal.products()[0] / marginal.weight());
      }
    }
    return nodes;
  }

  Network best_start() const {
    if (hidden_.empty()) return Network(plain_start());
    double unit = 0;
    const Dataset sample =
        thinned_rows(incomplete_, std::min(racing_rows, incomplete_.rows), unit, context_);
    std::optional<HybridPoint> best;
    for (int start = 0; start < problem_.options.restarts; ++start) {
      std::vector<Node> nodes = plain_start();
      Random random(problem_.options.seed, start);
      // The first start keeps what the discrete children have found, if there are any.
      for (const VariableId id : hidden_) {
        const auto is_discrete = [&](VariableId child) {
          return !problem_.variables[child].is_continuous();
        };
        if (start == 0 && std::ranges::any_of(problem_.dag.children(id), is_discrete)) continue;
        seed_clusters(nodes, id, sample, random, context_);
        forget_clusters(nodes, id);
      }
      HybridPoint point = iterate(Network(std::move(nodes)), sample, racing_iterations);
      if (!best || point.log_likelihood > best->log_likelihood) best = std::move(point);
    }
    if (!best) return Network(plain_start());
    return sample.rows < incomplete_.rows
               ? iterate(std::move(best->network), sample, default_hybrid_iterations).network
               : std::move(best->network);
  }

  /// Makes the tables of a hidden variable and its children uniform.
  void forget_clusters(std::vector<Node>& nodes, VariableId hidden) const {
    std::vector<VariableId> touched = problem_.dag.children(hidden);
    touched.push_back(hidden);
    for (const VariableId id : touched) {
      if (auto* table = std::get_if<Table>(&nodes[id].distribution))
        std::ranges::fill(table->probabilities, 1.0 / nodes[id].variable.size());
    }
  }

  /// Filled-in states would pass for observed ones in credible intervals.
  void keep_first_concentrations(std::vector<Node>& nodes) const {
    for (VariableId id = 0; is_coupled_ && id < std::ssize(nodes); ++id) {
      const std::vector<double>& first = discrete_.network.node(id).statistics.concentrations;
      std::vector<double>& own = nodes[id].statistics.concentrations;
      if (has_hidden_member(problem_.families[id]) || own.size() != first.size()) continue;
      std::ranges::transform(own, first, own.begin(),
                             [](double a, double b) { return std::min(a, b); });
    }
  }

  void discount_hidden(std::vector<Node>& nodes) const {
    constexpr std::size_t rows_of_all_passes = 250'000;
    const std::size_t passes = passes_for_hidden_families(problem_);
    if (passes == 1 || incomplete_.rows == 0) return;
    double unit = 0;
    Dataset sample = thinned_rows(
        incomplete_, std::min(rows_of_all_passes / passes, incomplete_.rows), unit, context_);
    const double mean_weight = sample.total_weight() / static_cast<double>(sample.rows);
    for (double& weight : sample.weights) weight /= mean_weight;
    const auto expect = [&](const Network& network) {
      Expectation expected(network, sample, empty_, is_coupled_, context_);
      FamilyTotals totals{std::vector<std::vector<double>>(network.size()),
                          std::move(expected.moments)};
      for (VariableId id = 0; is_coupled_ && id < network.size(); ++id) {
        const FamilyProblem& family = problem_.families[id];
        if (has_hidden_member(family) && family.is_table() && !network.is_continuous(id))
          totals.counts[id] =
              count_table(expected.completions, family_of(problem_.dag, id), context_);
      }
      return totals;
    };
    discount_hidden_families(nodes, problem_, expect, context_);
  }

  void announce(const std::vector<Node>& nodes) const {
    std::vector<std::string> exact;
    std::vector<std::string> collinear;
    for (const VariableId id : continuous()) {
      const auto& statistics = nodes[id].statistics.gaussian;
      if (!statistics || statistics->observations == 0 || problem_.families[id].past.gaussian)
        continue;
      const GaussianEstimate found = estimate(id, *statistics);
      if (found.is_exact) exact.push_back(nodes[id].variable.name);
      for (const int position : found.collinear) {
        collinear.push_back(fmt::format(
            "{} -> {}", nodes[discrete_.network.numbers_in_family(id)[position]].variable.name,
            nodes[id].variable.name));
      }
    }
    if (!exact.empty())
      context_.notice("constant, or a formula of the parents to six digits: " + list_names(exact) +
                      "; if a smaller difference matters, as between a start and an end, subtract "
                      "in the source");
    if (!collinear.empty())
      context_.notice("without a slope, since the parent is constant or follows from the others: " +
                      list_names(collinear));
    if (numbers_->incomplete().sampling_unit() > 0)
      context_.notice("for want of memory, a sample stands for the rows with NULLs");
  }

  const FitProblem& problem_;
  Context& context_;
  std::unique_ptr<NumberCounts> numbers_;
  /// The fit that takes no notice of the numbers.
  FittedNetwork discrete_;
  const Dataset& incomplete_;
  std::vector<Moments> empty_;
  /// Whether some row lacks a discrete ancestor of a number.
  bool is_coupled_ = false;
  /// Such ancestors that no row has, and that need random starts.
  std::vector<VariableId> hidden_;
};

}  // namespace

FittedNetwork fit_with_numbers(const FitProblem& problem, RowCounts counts, Context& context) {
  return HybridFit(problem, std::move(counts), context).fit();
}

}  // namespace bayes
