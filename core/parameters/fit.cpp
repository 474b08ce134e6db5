#include "parameters/fit.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "parameters/cells.hpp"
#include "parameters/curvature.hpp"
#include "parameters/simple_completion.hpp"
#include "parameters/solution.hpp"

namespace bayes {
namespace {

/// How many coupled parameters justify a pass each. The coupling matters most around hidden
/// variables.
std::size_t affordable_parameters(const TrainingRows& rows, const FitSolution& solution) {
  if (solution.method == Missing::gradient) return max_coupled_parameters;
  for (VariableId node = 0; node < solution.estimate.size(); ++node) {
    if (rows.is_hidden(node)) return 256;
  }
  return 64;
}

/// Per cell, or none; 0 where nothing more is known than a row's own information.
std::vector<double> posterior_variances(TrainingRows& rows, FitSolution& solution) {
  if (solution.method == Missing::gibbs) return std::move(solution.result.variances);
  if (solution.method == Missing::hard_em || !rows.allows_expectation()) return {};
  Curvature curvature(rows, solution.estimate, solution.result.point);
  const std::size_t coupled = curvature.coupled_parameters();
  if (coupled == 0 || coupled > affordable_parameters(rows, solution)) return {};
  return curvature.measure() ? curvature.variances() : std::vector<double>();
}

/// Lowers each row's concentration to that of the Dirichlet with the given variances.
void match_variances(std::span<double> concentrations, std::span<const double> cells,
                     std::span<const double> variances, double offset) {
  const std::size_t states = cells.size() / concentrations.size();
  for (std::size_t row = 0; row < concentrations.size(); ++row) {
    double spread = 0;
    double variance = 0;
    for (std::size_t cell = row * states; cell < (row + 1) * states; ++cell) {
      spread += cells[cell] * (1 - cells[cell]);
      variance += variances[cell];
    }
    if (variance > 0) {
      concentrations[row] = std::clamp(spread / variance - offset, 0.0, concentrations[row]);
    }
  }
}

Statistics statistics_of(const FamilyPlan& plan, const FamilyEstimate& family,
                         std::span<const double> counts, std::span<const double> information) {
  Statistics statistics{
      {counts.begin(), counts.end()}, plan.given_prior, row_sums(family.prior, plan.shape.states)};
  for (std::size_t cell = 0; cell < plan.past_counts.size(); ++cell) {
    statistics.counts[cell] += plan.past_counts[cell];
  }
  for (std::size_t row = 0; row < information.size(); ++row) {
    statistics.concentrations[row] +=
        information[row] + (plan.past_information.empty() ? 0 : plan.past_information[row]);
  }
  return statistics;
}

Settings report_of(TrainingRows& rows, FitSolution& solution) {
  const ParameterOptions& options = rows.plan().options;
  const Iterated& result = solution.result;
  Settings report = settings_of(options);
  if (rows.has_nulls()) report["missing"] = std::string(name_of(solution.method, missing_methods));
  report["iterations"] = static_cast<double>(result.iterations);
  report["converged"] = result.converged;
  if (solution.method == Missing::em || solution.method == Missing::gradient) {
    report["log_likelihood"] = result.point.log_likelihood;
  } else if (rows.allows_expectation()) {
    report["log_likelihood"] =
        rows.evaluate(solution.estimate, result.point.parameters).log_likelihood;
  }
  if (!result.converged && !options.max_iterations) {
    rows.context().warning(
        fmt::format("{} did not converge in {} iterations",
                    name_of(solution.method, missing_methods), result.iterations),
        "Raise the option max_iterations.");
  }
  return report;
}

/// Filled-in values add counts but no knowledge.
void discount_filled_values(const FitPlan& plan, const Dataset& data, Network& network,
                            Context& context) {
  const double total = data.total_weight();
  for (VariableId id = 0; id < network.size(); ++id) {
    Node node = network.node(id);
    const double lost = 1 - complete_weight(data, family_of(plan.dag, id), context) / total;
    const std::vector<double> counts = row_sums(node.statistics.counts, network.states(id));
    const std::vector<double> past = row_sums(plan.families[id].past_counts, network.states(id));
    for (std::size_t row = 0; row < counts.size(); ++row) {
      double& concentration = node.statistics.concentrations[row];
      const double added = counts[row] - (past.empty() ? 0 : past[row]);
      concentration = std::max(concentration - lost * added, 0.0);
    }
    network.set_distribution(id, std::move(node.distribution), std::move(node.statistics));
  }
}

}  // namespace

FittedNetwork to_network(TrainingRows& rows, FitSolution solution) {
  const FitPlan& plan = rows.plan();
  NetworkEstimate& estimate = solution.estimate;
  const FitPoint& point = solution.result.point;
  Settings report = report_of(rows, solution);
  std::vector<double> variances;
  std::vector<std::vector<double>> information;
  if (plan.options.intervals) {
    variances = posterior_variances(rows, solution);
    information = rows.information(estimate, point);
  }
  estimate.set_parameters(point.parameters);

  Reservation memory = rows.context().reserve(
      4.0 * sizeof(double) * static_cast<double>(estimate.cells()), "the fitted network");
  std::vector<Node> nodes;
  for (VariableId id = 0; id < estimate.size(); ++id) {
    rows.context().poll();
    const FamilyEstimate& family = estimate.family(id);
    nodes.push_back({plan.variables[id], plan.dag.parents(id), family.distribution});
    if (plan.families[id].is_fixed) continue;
    const std::span counts = estimate.part(id, point.counts);
    rows.context().poll();
    Statistics& statistics = nodes.back().statistics;
    statistics = statistics_of(
        plan.families[id], family, counts,
        information.empty() ? row_sums(counts, estimate.states(id)) : information[id]);
    if (variances.empty()) continue;
    // A Dirichlet's variance divides by its concentration plus 1; its Gaussian's by that alone.
    match_variances(statistics.concentrations, estimate.part(id, point.parameters),
                    estimate.part(id, variances), solution.method == Missing::gibbs ? 1 : 0);
  }
  rows.context().poll();
  return {Network(std::move(nodes)), std::move(report), std::move(memory), rows.total_weight()};
}

std::vector<Variable> variables_of(const Network& network) {
  std::vector<Variable> variables;
  variables.reserve(network.size());
  for (const Node& node : network.nodes()) variables.push_back(node.variable);
  return variables;
}

bool has_only_tables(const Network& network) {
  return std::ranges::all_of(network.nodes(), [](const Node& node) {
    return std::holds_alternative<Table>(node.distribution);
  });
}

FittedNetwork fit_plan(const FitPlan& plan, const Dataset& data, Context& context) {
  const auto fit = [&](const Dataset& used) {
    TrainingRows rows(plan, used, context);
    return to_network(rows, solve(rows));
  };
  const Missing missing = plan.options.missing;
  if ((missing != Missing::drop_rows && missing != Missing::mode) || !data.has_nulls()) {
    return fit(data);
  }
  if (missing == Missing::drop_rows) return fit(drop_incomplete_rows(data, context));
  FittedNetwork fitted = fit(fill_with_modes(data, plan.variables, context));
  if (plan.options.intervals) discount_filled_values(plan, data, fitted.network, context);
  return fitted;
}

FittedNetwork fit_parameters(std::span<const Variable> variables, const Dag& dag,
                             const Dataset& data, const ParameterOptions& options,
                             Context& context) {
  return fit_plan(make_plan(variables, dag, options, context), data, context);
}

FittedNetwork fit_parameters(std::span<const Variable> variables, const FamilyCounts& counts,
                             const ParameterOptions& options, Context& context) {
  const FitPlan plan = make_plan(variables, counts.dag(), options, context);
  TrainingRows rows(plan, counts, context);
  return to_network(rows, solve(rows));
}

}  // namespace bayes
