#include "temporal/series_em.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "parameters/cells.hpp"
#include "parameters/family_limits.hpp"
#include "parameters/gaussian/cluster_seeds.hpp"
#include "parameters/gaussian/family_estimate.hpp"
#include "parameters/intervals/missing_information.hpp"
#include "temporal/series_estimate.hpp"

namespace bayes {
namespace {

constexpr int default_series_iterations = 1000;
/// Random starts race on about this many steps, for this many iterations.
constexpr std::size_t racing_steps = 10'000;
constexpr int racing_passes = 20;
/// In every other random start, a hidden variable keeps its state this much more often than it
/// takes any one other.
constexpr double stickiness = 10;
/// What a guess of 0 becomes, so that every row is possible.
constexpr double least_guess = 1e-9;

struct SeriesPoint {
  Network network;
  double log_likelihood = -HUGE_VAL;
  int iterations = 0;
  bool converged = false;
};

/// The `auto` prior moves with the counts, so EM climbs under a fixed one.
ParameterOptions for_climbing(ParameterOptions options, bool smooths) {
  if (options.prior == Prior::back_off || (smooths && options.prior == Prior::none)) {
    options.prior = Prior::bdeu;
    options.prior_strength.reset();
  }
  options.intervals = false;
  return options;
}

/// The beginnings of some series, with about that many steps.
std::vector<CountedSteps> sample_steps(std::span<const CountedSteps> counted, std::size_t steps) {
  const auto stride = static_cast<std::size_t>(count_of(counted)) / steps + 1;
  const std::size_t longest = steps / ((counted.size() - 1) / stride + 1);
  std::vector<CountedSteps> sample;
  for (std::size_t index = 0; index < counted.size(); index += stride) {
    CountedSteps& own = sample.emplace_back(counted[index]);
    own.length = std::min(own.length, own.history + 2 * longest + 2);
  }
  return sample;
}

class SeriesEm {
 public:
  SeriesEm(const SeriesFit& fit, Context& context)
      : fit_(fit), form_(fit.form), context_(context), problem_(fit.make_problem(fit.options)) {
    for (VariableId id = 0; id < form_.size(); ++id) {
      if (form_.variable(id).is_never_observed()) hidden_.push_back(id);
    }
  }

  FittedNetwork run() {
    plan();
    if (expectation_) return run_em();
    const FamilyTotals totals = count_observed(form_, fit_.rows.steps, fit_.counted, context_);
    FamilyTotals copy(form_.network(), context_);
    copy.add(totals);
    FittedNetwork fitted = estimate(problem_, std::move(copy));
    fitted.report["log_likelihood"] =
        log_likelihood_of(Slices(fitted.network, fit_.dynamics), totals, context_);
    if (has_dropped_nulls_) fitted.report["missing"] = "drop_rows";
    return fitted;
  }

 private:
  void plan() {
    const Missing missing = fit_.options.missing;
    if (missing != Missing::em && missing != Missing::drop_rows) {
      throw Error(ErrorKind::unsupported,
                  fmt::format("missing => '{}' does not apply to a dynamic model",
                              name_of(missing, missing_methods)),
                  "Use em or drop_rows.");
    }
    const std::vector<bool> uncertain = fit_.rows.steps.ever_unobserved(context_);
    bool has_nulls = false;
    for (VariableId id = 0; id < form_.size(); ++id)
      has_nulls |= uncertain[id] && !form_.is_leaf(id) && !form_.variable(id).is_never_observed();
    try {
      if (has_nulls && missing == Missing::em)
        expectation_.emplace(form_, fit_.rows, true, context_);
    } catch (const OutOfReach&) {
      has_dropped_nulls_ = true;
      if (fit_.options.intervals)
        context_.notice(
            "the absent values are too many to infer, so each variable is learned from the steps "
            "that have it and its parents");
    }
    try {
      if (!expectation_ && !hidden_.empty())
        expectation_.emplace(form_, fit_.rows, false, context_);
    } catch (const OutOfReach& error) {
      throw Error(error.kind(), error.what(),
                  "Learning needs exact inference. Use fewer hidden variables, states or lags.");
    }
  }

  FittedNetwork estimate(const FitProblem& problem, FamilyTotals totals) const {
    for (VariableId node = 0; fit_.continues && node < form_.network().size(); ++node) {
      if (!form_.is_start(node) && (node >= form_.size() || !form_.is_constant(node))) continue;
      std::ranges::fill(totals.counts[node], 0);
      std::ranges::fill(totals.moments[node].cells, 0);
    }
    return estimate_from_totals(form_, problem, std::move(totals), expectation_.has_value(),
                                context_);
  }

  SeriesExpectation::Result expect(const Network& network, std::span<const CountedSteps> counted,
                                   std::vector<Trellis>& trellises) const {
    return expectation_.value()(Slices(network, fit_.dynamics), counted, trellises);
  }

  SeriesPoint iterate(Network start, std::span<const CountedSteps> counted,
                      int most_iterations) const {
    SeriesPoint point{std::move(start)};
    std::vector<Trellis> trellises;
    const double least_gain = fit_.options.tolerance * count_of(counted) * form_.size();
    while (!point.converged && point.iterations < most_iterations) {
      context_.progress("em", 1.0 * point.iterations++ / most_iterations);
      auto [totals, log_likelihood] = expect(point.network, counted, trellises);
      point.converged = std::abs(log_likelihood -
                                 std::exchange(point.log_likelihood, log_likelihood)) < least_gain;
      point.network = estimate(climbing_.value(), std::move(totals)).network;
    }
    return point;
  }

  FittedNetwork run_em() {
    climbing_.emplace(fit_.make_problem(climbing_options_));
    const int most = fit_.options.max_iterations.value_or(default_series_iterations);
    // The last iteration estimates under the prior that was asked for.
    const SeriesPoint point = iterate(best_start(), fit_.counted, most - 1);
    std::vector<Trellis> trellises;
    auto [totals, log_likelihood] = expect(point.network, fit_.counted, trellises);
    std::vector<double> weights(form_.size());
    for (VariableId id = 0; id < form_.size(); ++id) weights[id] = totals.weight(id);
    FittedNetwork fitted = estimate(problem_, std::move(totals));
    if (fit_.options.intervals)
      fitted.network = discounted(std::move(fitted.network).release(), weights);
    fitted.report["iterations"] = point.iterations + 1.0;
    fitted.report["converged"] = point.converged;
    fitted.report["log_likelihood"] = log_likelihood;
    if (!point.converged && !fit_.options.max_iterations && fit_.options.intervals)
      context_.warning(fmt::format("em did not converge in {} iterations", most),
                       "Raise the option max_iterations.");
    return fitted;
  }

  /// Inferred values must not pass for observed ones in credible intervals. A family with NULLs
  /// counts for the steps that hold all of it, which errs on the wide side.
  Network discounted(std::vector<Node> nodes, std::span<const double> expected_weights) const {
    constexpr std::size_t steps_of_all_passes = 500'000;
    constexpr double least_known_share = 0.05;
    const FamilyTotals known = count_observed(form_, fit_.rows.steps, fit_.counted, context_);
    for (VariableId id = 0; id < form_.size(); ++id) {
      const double expected = expected_weights[id];
      if (has_hidden_member(problem_.families[id]) || known.weight(id) + 0.5 > expected) continue;
      const double share = std::max(known.weight(id) / expected, least_known_share);
      discount_evidence(nodes[id], problem_.families[id], {&share, 1});
    }
    if (hidden_.empty()) return Network(std::move(nodes));
    const std::vector<CountedSteps> sample =
        sample_steps(fit_.counted, steps_of_all_passes / passes_for_hidden_families(problem_));
    std::vector<Trellis> trellises;
    discount_hidden_families(
        nodes, problem_,
        [&](const Network& network) { return expect(network, sample, trellises).totals; },
        context_);
    return Network(std::move(nodes));
  }

  /// From the steps that hold each family. One with a hidden member has the guess, or else its
  /// child's marginal in each configuration.
  std::vector<Node> plain_start(const Dataset& values) const {
    const ParameterOptions smoothing = for_climbing(fit_.options, true);
    std::vector<Node> nodes =
        estimate(fit_.make_problem(smoothing),
                 count_observed(form_, fit_.rows.steps, fit_.counted, context_))
            .network.release();
    for (VariableId node = 0; node < std::ssize(nodes); ++node) {
      if (!has_hidden_member(problem_.families[node])) continue;
      Distribution& distribution = nodes[node].distribution;
      nodes[node].statistics = {};
      distribution =
          (fit_.guess != nullptr ? *fit_.guess : form_.network()).node(node).distribution;
      if (fit_.guess == nullptr) set_marginal(distribution, values.columns[node]);
      if (auto* table = std::get_if<Table>(&distribution))
        std::ranges::replace(table->probabilities, 0, least_guess);
    }
    return nodes;
  }

  static void set_marginal(Distribution& distribution, const Column& column) {
    if (auto* gaussian = std::get_if<LinearGaussian>(&distribution)) {
      Moments moments = Moments::zeros(1, 1);
      for (const double& number : column.numbers()) {
        if (!std::isnan(number)) moments.add(0, 1, {&number, 1});
      }
      *gaussian = LinearGaussian::flat(
          gaussian->intercepts.size(), gaussian->inputs(), moments.means()[0],
          moments.products()[0] > 0 ? moments.products()[0] / moments.weight() : 1);
      return;
    }
    std::vector<double> weights = code_weights(column, {});
    weights.pop_back();
    for (double& weight : weights) weight += 1;
    normalize_cpt_row(weights);
    std::vector<double>& cells = std::get<Table>(distribution).probabilities;
    for (std::size_t cell = 0; cell < cells.size(); ++cell)
      cells[cell] = weights[cell % weights.size()];
  }

  /// Breaks the symmetry between hidden states, which EM would keep.
  void scatter(Node& node, VariableId id, bool is_sticky, Random& random) const {
    auto* table = std::get_if<Table>(&node.distribution);
    if (table == nullptr || node.parents.empty()) return;
    const FamilyShape& shape = form_.network().shape(id);
    const auto own_past = std::ranges::find(node.parents, Slot{form_.slot(id).variable, 1},
                                            [&](VariableId parent) { return form_.slot(parent); });
    const bool sticks =
        is_sticky && node.variable.is_never_observed() && own_past != node.parents.end();
    std::vector<State> parents(node.parents.size());
    for (std::size_t first = 0; first < table->probabilities.size();
         first += shape.states, shape.advance(parents)) {
      context_.poll();
      const std::span cpt_row = std::span(table->probabilities).subspan(first, shape.states);
      for (double& cell : cpt_row) cell *= (sticks ? 1 : 0.2) - std::log1p(-random.uniform());
      if (sticks)
        cpt_row[parents[own_past - node.parents.begin()]] *= stickiness * shape.states / 2;
      normalize_cpt_row(cpt_row);
    }
  }

  Network best_start() const {
    const std::vector<CountedSteps> sample = sample_steps(fit_.counted, racing_steps);
    const Dataset values = values_in(sample);
    const std::vector<Node> plain = plain_start(values);
    if (hidden_.empty() || fit_.guess != nullptr) return Network(plain);
    std::vector<std::optional<SeriesPoint>> points(fit_.options.restarts);
    context_.parallel_for(points.size(), [&](std::size_t start, int) {
      std::vector<Node> nodes = plain;
      Random random(fit_.options.seed, start);
      for (VariableId node = 0; node < std::ssize(nodes); ++node) {
        if (has_hidden_member(problem_.families[node]))
          scatter(nodes[node], node, start % 2 == 0, random);
      }
      for (const VariableId id : hidden_) seed_clusters(nodes, id, values, random, context_);
      points[start] = iterate(Network(std::move(nodes)), sample, racing_passes);
    });
    SeriesPoint& best = std::ranges::max_element(points, {}, [](const auto& point) {
                          return point.value().log_likelihood;
                        })->value();
    // A sample may lack a state, which `none` would make impossible.
    if (fit_.options.prior == Prior::none) {
      std::vector<Node> nodes = std::move(best.network).release();
      for (Node& node : nodes) {
        if (auto* table = std::get_if<Table>(&node.distribution))
          std::ranges::replace(table->probabilities, 0, least_guess);
      }
      return Network(std::move(nodes));
    }
    return std::move(best.network);
  }

  /// With a column for each node.
  Dataset values_in(std::span<const CountedSteps> sample) const {
    std::vector<std::size_t> listed;
    for (const CountedSteps& own : sample) {
      for (std::size_t step = own.history; step < own.length; ++step)
        listed.push_back(own.first + step);
    }
    std::vector<Slot> slots;
    slots.reserve(form_.network().size());
    for (VariableId node = 0; node < form_.network().size(); ++node)
      slots.push_back({form_.slot(node).variable, 0});
    Dataset values = window_rows(problem_.variables, fit_.rows.steps, slots, listed, context_);
    values.weights.assign(values.rows, 1);
    return values;
  }

  const SeriesFit& fit_;
  const Slices& form_;
  Context& context_;
  FitProblem problem_;
  ParameterOptions climbing_options_ = for_climbing(fit_.options, false);
  std::optional<FitProblem> climbing_;
  std::vector<VariableId> hidden_;
  std::optional<SeriesExpectation> expectation_;
  bool has_dropped_nulls_ = false;
};

}  // namespace

FittedNetwork fit_series(const SeriesFit& fit, Context& context) {
  return SeriesEm(fit, context).run();
}

Network blank_network(std::span<const Variable> variables, const Dag& dag, Context& context) {
  Reservation memory(context.memory());
  std::vector<Node> nodes;
  for (VariableId id = 0; id < dag.size(); ++id) {
    const FamilyShape shape = shape_of(variables, dag, id);
    require_table_fits(variables[id], shape);
    std::size_t inputs = 0;
    for (const VariableId parent : dag.parents(id)) {
      require_modelled_arc(variables[parent], variables[id]);
      inputs += variables[parent].is_continuous() ? 1 : 0;
    }
    memory.resize(static_cast<double>(memory.bytes()) + 8 * shape.cells() * (1.0 + inputs),
                  "the tables");
    const auto cells = static_cast<std::size_t>(shape.cells());
    nodes.push_back({variables[id], dag.parents(id),
                     variables[id].is_continuous()
                         ? Distribution(LinearGaussian::flat(cells, inputs, 0, 1))
                         : Table{std::vector(cells, 1.0 / shape.states)}});
  }
  return Network(std::move(nodes));
}

}  // namespace bayes
