#include "parameters/posterior_mode.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/tasks.hpp"
#include "parameters/cells.hpp"

namespace bayes {
namespace {

/// Passes that bring the counts near enough to their limit to choose priors and trees from them.
constexpr int pilot_iterations = 3;
/// Passes that each random start gets to show its worth, and when they stop early.
constexpr int trial_iterations = 30;
constexpr double trial_tolerance = 1e-5;
/// The default passes. A chain always runs for all of its own, while the other methods stop once
/// they have converged.
constexpr int stochastic_em_sweeps = 100;
constexpr int gibbs_sweeps = 400;
constexpr int most_climbing_passes = 1000;
/// A random start multiplies a cell by this plus a standard exponential variate. It keeps cells
/// away from 0, which EM is slow to leave.
constexpr double least_scatter = 0.05;

int default_iterations(Missing method) {
  if (method == Missing::stochastic_em) return stochastic_em_sweeps;
  return method == Missing::gibbs ? gibbs_sweeps : most_climbing_passes;
}

Iterated run_method(Missing method, TrainingRows& rows, NetworkEstimate& estimate,
                    std::vector<double> start, const IterationLimits& limits) {
  switch (method) {
    case Missing::hard_em:
      return run_hard_em(rows, estimate, std::move(start), limits);
    case Missing::stochastic_em:
      return run_stochastic_em(rows, estimate, std::move(start), limits);
    case Missing::gibbs:
      return run_gibbs(rows, estimate, std::move(start), limits);
    case Missing::gradient:
      return run_gradient(rows, estimate, std::move(start), limits);
    default:
      return run_em(rows, estimate, std::move(start), limits);
  }
}

Missing choose_method(const TrainingRows& rows) {
  const Missing asked = rows.problem().options.missing;
  if (!rows.has_nulls()) return asked == Missing::gradient ? asked : Missing::em;
  if (rows.allows_expectation() || (asked != Missing::em && asked != Missing::gradient)) {
    return asked;
  }
  rows.context().notice(
      "using stochastic_em, since a compact distribution with NULLs among its variables has too "
      "many parents for exact expected counts");
  return Missing::stochastic_em;
}

bool is_noisy(const FamilyEstimate& family) {
  return std::holds_alternative<Noisy>(family.distribution);
}

template <class Make>
NetworkEstimate make_estimate(const TrainingRows& rows, Make make) {
  const FitProblem& problem = rows.problem();
  std::vector<FamilyEstimate> families(problem.families.size());
  double cells = 0;
  for (const FamilyProblem& family : problem.families) {
    const std::vector<int>& parents = family.shape.parent_states;
    if (gate_of(family.kind)) {
      cells += std::accumulate(parents.begin(), parents.end(), 1.0) * family.shape.states;
    }
    cells += family.is_dense() ? family.shape.cells() : max_states;
  }
  // What estimating one cell costs, roughly, in the steps of `run_tasks`.
  constexpr double steps_per_cell = 300;
  const Reservation memory = rows.context().reserve(4 * cells * sizeof(double), "the estimates");
  run_tasks(families.size(), cells * steps_per_cell, rows.context(),
            [&](std::size_t node, int /*worker*/) {
              families[node] = make(static_cast<VariableId>(node));
            });
  return {problem, std::move(families), rows.context()};
}

/// The estimate from the rows that hold each family. It is final without NULLs and noisy nodes.
NetworkEstimate first_estimate(const TrainingRows& rows) {
  const FitProblem& problem = rows.problem();
  return make_estimate(rows, [&](VariableId node) {
    if (problem.families[node].is_sparse()) return FamilyEstimate{rows.sparse(node).table, {}};
    return estimate_family(problem.families[node], problem.options, rows.observed(node), 1,
                           rows.has_nulls(node), rows.context());
  });
}

/// From the rows as last completed. A completed row tells less than an observed one, and half as
/// much is assumed.
NetworkEstimate second_estimate(const TrainingRows& rows, const NetworkEstimate& pilot) {
  const FitProblem& problem = rows.problem();
  return make_estimate(rows, [&](VariableId node) {
    if (!rows.has_nulls(node) || is_noisy(pilot.family(node))) return pilot.family(node);
    return estimate_family(problem.families[node], problem.options, rows.completed(node),
                           (1 + rows.observed_share(node)) / 2, false, rows.context());
  });
}

bool has_hidden_member(const TrainingRows& rows, VariableId node) {
  return std::ranges::any_of(family_of(rows.problem().dag, node),
                             [&](VariableId member) { return rows.is_hidden(member); });
}

/// Where iteration starts: the estimate's cells, or the family's own `start` if it has a hidden
/// member. Zeros are raised, so that every row is possible.
std::vector<double> first_parameters(const TrainingRows& rows, const NetworkEstimate& estimate) {
  // As a share of the uniform probability.
  constexpr double least_share = 1e-3;
  std::vector<double> parameters = estimate.parameters();
  for (VariableId node = 0; node < estimate.size(); ++node) {
    rows.context().poll();
    const FamilyProblem& family = rows.problem().families[node];
    const auto* noisy = std::get_if<Noisy>(&estimate.family(node).distribution);
    if (family.is_fixed || (!noisy && !rows.has_nulls(node))) continue;
    const std::span cells = estimate.part(node, parameters);
    if (family.start && has_hidden_member(rows, node)) {
      std::ranges::copy(cells_of(*family.start), cells.begin());
    }
    const std::size_t states = estimate.states(node);
    for (std::size_t cpt_row = 0; cpt_row < cells.size(); cpt_row += states) {
      const bool is_effect = noisy && cpt_row + states < cells.size();
      if (is_effect && cells[cpt_row + noisy->dominance[0]] == 1) continue;
      for (double& cell : cells.subspan(cpt_row, states))
        cell = std::max(cell, least_share / static_cast<double>(states));
      normalize_cpt_row(cells.subspan(cpt_row, states));
    }
  }
  return parameters;
}

/// Multiplies the cells of each family that has parents and a hidden member by random factors. That
/// breaks the symmetry between the hidden states, which EM would keep.
std::vector<double> scattered(const TrainingRows& rows, const NetworkEstimate& estimate,
                              std::vector<double> parameters, int restart) {
  const FitProblem& problem = rows.problem();
  for (VariableId node = 0; node < estimate.size(); ++node) {
    if (problem.dag.parents(node).empty() || !has_hidden_member(rows, node)) continue;
    rows.context().poll();
    Random random(hash_text(problem.variables[node].name, problem.options.seed), restart);
    for (double& cell : estimate.part(node, parameters))
      cell *= least_scatter - std::log1p(-random.uniform());
  }
  return estimate.normalized(std::move(parameters));
}

/// Whether a hidden variable has to find its own meaning: neither a prior nor earlier rows give
/// its states one.
bool needs_restarts(const TrainingRows& rows) {
  const FitProblem& problem = rows.problem();
  if (problem.options.prior == Prior::template_network) return false;
  for (VariableId node = 0; node < problem.dag.size(); ++node) {
    const FamilyProblem& family = problem.families[node];
    if (rows.is_hidden(node) && !problem.dag.children(node).empty() && !family.is_fixed &&
        family.past.counts.empty()) {
      return true;
    }
  }
  return false;
}

/// The best of several short runs. The first starts from the template, if there is one.
Iterated best_restart(Missing method, TrainingRows& rows, NetworkEstimate& estimate,
                      const std::vector<double>& start, int iterations) {
  const ParameterOptions& options = rows.problem().options;
  const IterationLimits trial{iterations, trial_tolerance, options.seed};
  const std::vector<double> centre =
      run_method(method, rows, estimate, start, {1, 0, options.seed}).point.parameters;
  std::optional<Iterated> best;
  for (int restart = 0; restart < options.restarts; ++restart) {
    const bool from_template = restart == 0 && options.template_network;
    Iterated run =
        run_method(method, rows, estimate,
                   from_template ? start : scattered(rows, estimate, centre, restart), trial);
    if (!best || run.point.objective > best->point.objective) best = std::move(run);
  }
  return std::move(*best);
}

bool needs_pilot(const TrainingRows& rows) {
  const FitProblem& problem = rows.problem();
  for (VariableId node = 0; node < problem.dag.size(); ++node) {
    const FamilyProblem& family = problem.families[node];
    if (!rows.has_nulls(node) || gate_of(family.kind)) continue;
    if (problem.options.prior == Prior::back_off || family.kind != DistributionKind::table)
      return true;
  }
  return false;
}

/// Replaces the estimate by one whose priors and trees have seen the incomplete rows too, and moves
/// `start` there. Returns the iterations spent.
int run_pilot(TrainingRows& rows, NetworkEstimate& estimate, std::vector<double>& start,
              int iterations) {
  const ParameterOptions& options = rows.problem().options;
  const bool is_exact = rows.allows_expectation();
  const Missing method = is_exact ? Missing::em : Missing::stochastic_em;
  const Completion completion = is_exact ? Completion::expected : Completion::drawn;
  int spent = 0;
  if (needs_restarts(rows)) {
    Iterated best = best_restart(method, rows, estimate, start,
                                 std::clamp(iterations / 2, 1, trial_iterations));
    spent = std::min(best.iterations, iterations - 1);
    rows.evaluate(estimate, std::move(best.point.parameters), completion, options.seed);
  } else if (!needs_pilot(rows)) {
    return 0;
  } else if (iterations >= 2 * pilot_iterations && options.missing != Missing::hard_em) {
    spent =
        run_method(method, rows, estimate, start, {pilot_iterations, 0, options.seed}).iterations;
  } else {
    rows.evaluate(estimate, start, completion, options.seed);
  }
  estimate = second_estimate(rows, estimate);
  start = estimate.parameters();
  return spent;
}

/// Only a distribution that estimation may not change can rule a row out.
[[noreturn]] void throw_impossible_rows(const TrainingRows& rows, const NetworkEstimate& estimate) {
  std::vector<std::string> fixed;
  for (VariableId node = 0; node < estimate.size(); ++node) {
    const FamilyProblem& family = rows.problem().families[node];
    if (!family.is_fixed) continue;
    if (std::isinf(
            count_cells(*family.start, family.shape, rows.observed(node), {}, rows.context()))) {
      fixed = {family.child().name};
      break;
    }
    if (rows.has_nulls(node)) fixed.push_back(family.child().name);
  }
  throw Error(
      ErrorKind::unusable_data,
      fmt::format("some rows are impossible under the fixed distribution of {}", list_names(fixed)),
      "Leave those rows out, or use bn.fit with the distribution \"table\" for it.");
}

}  // namespace

PosteriorMode find_posterior_mode(TrainingRows& rows) {
  const ParameterOptions& options = rows.problem().options;
  PosteriorMode mode{first_estimate(rows), {}, choose_method(rows)};
  NetworkEstimate& estimate = mode.estimate;
  bool has_closed_form = !rows.has_nulls();
  for (VariableId node = 0; node < estimate.size(); ++node) {
    has_closed_form = has_closed_form && !is_noisy(estimate.family(node));
  }

  if (has_closed_form) {
    mode.result = {.point = rows.evaluate(estimate, estimate.parameters()), .converged = true};
  } else {
    const int iterations = options.max_iterations.value_or(default_iterations(mode.method));
    std::vector<double> start = first_parameters(rows, estimate);
    const int spent = run_pilot(rows, estimate, start, iterations);
    mode.result = run_method(mode.method, rows, estimate, std::move(start),
                             {iterations - spent, options.tolerance, options.seed});
    mode.result.iterations += spent;
  }
  if (!std::isfinite(mode.result.point.log_likelihood)) throw_impossible_rows(rows, estimate);
  return mode;
}

}  // namespace bayes
