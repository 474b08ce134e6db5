#include "parameters/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "parameters/cells.hpp"
#include "parameters/compact/noisy_learning.hpp"
#include "parameters/compact/tree_learning.hpp"
#include "parameters/priors/back_off.hpp"

namespace bayes {
namespace {

void add_to(std::span<double> sums, std::span<const double> terms) {
  std::ranges::transform(terms, sums, sums.begin(), std::plus());
}

FamilyCombinations scaled_rows(const FamilyProblem& problem, const FamilyData& data, double scale,
                               Context& context) {
  FamilyCombinations rows(problem.family.size(), context.memory());
  data.for_each(problem.shape, context,
                [&](std::span<const State> parents, State child, double count) {
                  rows.add(parents, child, count * scale);
                });
  return rows;
}

/// The node's kind and structure. The caller estimates the cells, except for a fixed or a noisy
/// node.
Distribution choose_form(const FamilyProblem& problem, const FamilyData& data, double trust,
                         bool as_table, Context& context) {
  if (problem.keeps_form()) return *problem.start;
  const std::optional<Gate> gate = gate_of(problem.kind);
  if (problem.is_table() || (as_table && !gate && problem.is_dense())) {
    return Table{std::vector<double>(data.table.size(), 1)};
  }
  const FamilyCombinations rows = scaled_rows(problem, data, trust / data.design_effect, context);
  if (gate) return start_noisy(*gate, problem.family, rows, context);
  return problem.kind == DistributionKind::tree ? learn_tree(rows, problem.shape, context)
                                                : learn_diagram(rows, problem.shape, context);
}

std::vector<double> choose_prior(const FamilyProblem& problem, const ParameterOptions& options,
                                 const Distribution& form, std::span<const double> counts,
                                 std::span<const double> effect_sums, Context& context) {
  std::vector<double> prior(counts.size());
  if (!problem.given_prior.empty()) {
    for (std::size_t cell = 0; cell < prior.size(); ++cell) {
      prior[cell] = problem.given_prior[cell % problem.given_prior.size()];
    }
    return prior;
  }
  const double strength = options.prior_strength.value_or(1);
  const int states = problem.shape.states;
  if (options.prior == Prior::none) return prior;
  if (options.prior == Prior::laplace) {
    std::ranges::fill(prior, strength);
  } else if (options.prior == Prior::bdeu) {
    std::ranges::fill(prior, strength / static_cast<double>(prior.size()));
  } else {
    dispatch(
        form,
        [&](const Table& /*table*/) {
          prior = smooth_table(counts, effect_sums, problem.family, options.prior_strength, context)
                      .prior;
        },
        [&](const DecisionGraph& graph) {
          const double unit = effect_sums.empty()
                                  ? 1
                                  : cpt_row_design_effects(counts, effect_sums, counts.size())[0];
          prior =
              back_off_prior(graph, counts, states, unit * options.prior_strength.value_or(states));
        },
        // With nothing coarser to back off to, each CPT row gets an even prior.
        [&](const DiscreteKind auto& /*any*/) { std::ranges::fill(prior, strength / states); });
  }
  return prior;
}

/// Per cell, the trusted count times its design effect, plus the same for the earlier rows. Empty
/// if all design effects are 1.
std::vector<double> effect_sums_of(const FamilyProblem& problem, const FamilyData& data,
                                   const Distribution& form, std::span<const double> counts,
                                   double trust) {
  const PastCounts& past = problem.past;
  if (data.design_effect == 1 && data.effect_sums.empty() && past.design_effects.empty()) return {};
  const bool is_table = std::holds_alternative<Table>(form);
  std::vector<double> sums(counts.size());
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    sums[cell] = trust * (is_table ? data.effect_sum(cell) : data.design_effect * counts[cell]);
    if (past.counts.empty()) continue;
    sums[cell] +=
        past.counts[cell] *
        (past.design_effects.empty() ? 1 : past.design_effects[cell / problem.shape.states]);
  }
  return sums;
}

/// A parent's state that has no effect keeps none, whatever the prior.
void keep_neutral_cpt_rows(const Noisy& noisy, std::span<double> prior) {
  const std::size_t states = noisy.dominance.size();
  for (const std::vector<double>& effects : noisy.effects) {
    for (std::size_t cpt_row = 0; cpt_row < effects.size(); cpt_row += states) {
      if (effects[cpt_row + noisy.dominance[0]] == 1)
        std::copy_n(&effects[cpt_row], states, &prior[cpt_row]);
    }
    prior = prior.subspan(effects.size());
  }
}

}  // namespace

FamilyEstimate estimate_family(const FamilyProblem& problem, const ParameterOptions& options,
                               const FamilyData& data, double trust, bool as_table,
                               Context& context) {
  FamilyEstimate estimate{choose_form(problem, data, trust, as_table, context), {}};
  context.poll();
  std::vector<double> counts(cells_of(estimate.distribution).size());
  if (problem.is_fixed) return estimate;
  if (const auto* noisy = std::get_if<Noisy>(&estimate.distribution)) {
    estimate.prior = choose_prior(problem, options, estimate.distribution, counts, {}, context);
    keep_neutral_cpt_rows(*noisy, estimate.prior);
    if (data.design_effect != 1) {
      estimate.design_effects.assign(counts.size() / problem.shape.states, data.design_effect);
    }
    return estimate;
  }

  count_cells(estimate.distribution, problem.shape, data, counts, context);
  std::vector<double> trusted = counts;
  for (double& count : trusted) count *= trust;
  add_to(trusted, problem.past.counts);
  context.poll();
  const std::vector<double> effect_sums =
      effect_sums_of(problem, data, estimate.distribution, counts, trust);
  estimate.prior =
      choose_prior(problem, options, estimate.distribution, trusted, effect_sums, context);
  if (!effect_sums.empty()) {
    estimate.design_effects = cpt_row_design_effects(trusted, effect_sums, problem.shape.states);
  }

  add_to(counts, problem.past.counts);
  add_to(counts, estimate.prior);
  for (std::size_t cpt_row = 0; cpt_row < counts.size(); cpt_row += problem.shape.states) {
    context.poll();
    normalize_cpt_row(std::span(counts).subspan(cpt_row, problem.shape.states));
  }
  set_cells(estimate.distribution, counts);
  return estimate;
}

NetworkEstimate::NetworkEstimate(const FitProblem& problem, std::vector<FamilyEstimate> families,
                                 Context& context)
    : families_(std::move(families)), context_(&context) {
  for (VariableId node = 0; node < size(); ++node) {
    offsets_.push_back(offsets_.back() + families_[node].prior.size());
    states_.push_back(problem.families[node].shape.states);
  }
  memory_ = context.reserve(6.0 * sizeof(double) * static_cast<double>(cells()),
                            "the estimated distributions");
  background_.resize(cells());
  for (VariableId node = 0; node < size(); ++node) {
    context.poll();
    add_to(part(node, background_), families_[node].prior);
    add_to(part(node, background_), problem.families[node].past.counts);
  }
}

std::vector<double> NetworkEstimate::parameters() const {
  std::vector<double> parameters(cells());
  for (VariableId node = 0; node < size(); ++node) {
    context_->poll();
    if (families_[node].prior.empty()) continue;
    std::ranges::copy(cells_of(families_[node].distribution), &parameters[offsets_[node]]);
  }
  return parameters;
}

void NetworkEstimate::set_parameters(std::span<const double> parameters) {
  for (VariableId node = 0; node < size(); ++node) {
    context_->poll();
    if (!families_[node].prior.empty()) {
      set_cells(families_[node].distribution, part(node, parameters));
    }
  }
}

std::vector<double> NetworkEstimate::normalized(std::vector<double> cells) const {
  for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
    normalize_cpt_row({&cells[cpt_row], states});
  });
  return cells;
}

std::vector<double> NetworkEstimate::maximize(std::span<const double> counts) const {
  std::vector<double> sums = background_;
  add_to(sums, counts);
  return normalized(std::move(sums));
}

double NetworkEstimate::log_prior(std::span<const double> parameters) const {
  double sum = 0;
  for_each_cpt_row([&](std::size_t cpt_row, std::size_t states) {
    for (std::size_t cell = cpt_row; cell < cpt_row + states; ++cell) {
      if (background_[cell] > 0) sum += background_[cell] * std::log(parameters[cell]);
    }
  });
  return sum;
}

}  // namespace bayes
